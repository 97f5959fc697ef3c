// Usage: winrm-upload.js ENDPOINT FILE. One upload from a cold start, in a process whose peak memory is its own.
import { readFileSync, statSync } from 'node:fs';
import { sha256OfFile } from '../../dist/host/primitives/files.js';
import { shellOver, signal } from '../../test/machines/shells/powershell/fixture.js';
import { timed } from './rows.js';

const [endpoint, path] = process.argv.slice(2);
const shell = shellOver(JSON.parse(endpoint));
const ms = await timed(async () => {
  const file = { path, bytes: statSync(path).size, sha256: await sha256OfFile(path), executable: false };
  await shell.files.upload(file, 'C:\\uploaded.bin', { signal });
});
const peakBytes = /VmHWM:\s+(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] * 1024;
console.log(JSON.stringify({ ms, peakBytes }));
shell.disconnect();
