// Brings a clean clone to a built state. It imports only Node's own modules, because it runs before `npm ci`.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..');
export const say = (line) => console.error(line);

export function installAndBuild() {
  const stamp = join(root, 'node_modules', '.checkride-lock-hash');
  const wanted = createHash('sha256')
    .update(readFileSync(join(root, 'package-lock.json')))
    .digest('hex');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
    say('Installing npm packages…');
    run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], {
      shell: process.platform === 'win32',
    });
    writeFileSync(stamp, wanted);
  }
  // A build empties dist/, which another lane may be using.
  const built = join(root, 'dist', '.source-hash');
  const source = hashOfSource(wanted);
  if (existsSync(built) && readFileSync(built, 'utf8') === source) return;
  run(process.execPath, ['scripts/build.js']);
  writeFileSync(built, source);
}

/** Every file that the build compiles or copies. */
export function sourceFiles() {
  const { include } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'));
  return include
    .filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

const BUILD_SCRIPTS = ['build', 'cli-bundle', 'derived'].map((name) => join(root, 'scripts', `${name}.js`));

function hashOfSource(packages) {
  const hash = createHash('sha256').update(packages);
  for (const file of [...sourceFiles(), ...BUILD_SCRIPTS]) hash.update(file).update(readFileSync(file));
  return hash.digest('hex');
}

/** Ends this process with the program's exit code unless that is 0. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) say(`${program} did not start: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Says why set-up failed without a stack trace, and ends the process. */
export function fail(error) {
  say(error.name === 'CheckrideError' ? error.message : error);
  process.exit(3);
}

export function forgetApiSettings() {
  for (const name of Object.keys(process.env)) if (name.startsWith('ANTHROPIC_')) delete process.env[name];
}
