// A program: claims the host command in whose folder it runs, runs it, and leaves its result. Orders come on its input.
import { appendFileSync, fsyncSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { identify } from '../../../host/processes.js';
import { bootedAt, CommandFolder, type Orders } from './command-folder.js';

const NOT_STARTED = 127;

const folder = new CommandFolder(process.cwd());
const { words, cwd, env } = (await json(process.stdin)) as Orders;
const claim = { launcher: identify(process.pid), booted_at: bootedAt() };
if (!folder.read('prepared') || !folder.write('claim', claim)) process.exit(0);
// The folder was removed between that look and the claim, which made it anew.
if (!folder.read('prepared')) {
  process.chdir(dirname(folder.path));
  await folder.remove();
  process.exit(0);
}

const outputs = ['stdout', 'stderr'].map((name) => openSync(name, 'a', 0o600)) as [number, number];
const [program = '', ...args] = words;
// execa finds a .cmd or .bat file as Windows would, and escapes the arguments for it. Its types stop at descriptor 9.
const result = await execa(program, args, {
  ...{ cwd, env, extendEnv: false, reject: false, buffer: false, cleanup: false },
  stdio: ['ignore', ...(outputs as [3, 4])],
});
if (result.exitCode === undefined) appendFileSync(outputs[1], `${result.originalMessage ?? result.shortMessage}\n`);
outputs.forEach(fsyncSync);
folder.write('result', { code: result.exitCode ?? NOT_STARTED });
