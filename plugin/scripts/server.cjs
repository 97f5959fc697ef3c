// Runs `checkride mcp` in this process, which needs no shell on any host.
const { pathToFileURL } = require('node:url');

const program = require('./find-checkride.cjs')();
if (!program) {
  console.error('The plugin needs the npm package checkride, in this project or on PATH. Install it, then reconnect.');
  process.exit(3);
}
process.argv.splice(1, 1, program, 'mcp');
import(pathToFileURL(program).href);
