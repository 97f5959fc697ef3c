#!/usr/bin/env node
await import(process.argv[2] === 'status' ? '../dist/status/main.js' : '../dist/cli/main.js');
