import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { execa } from 'execa';
import { hostFault } from '../domain/errors.js';
import { clipStart } from '../domain/text/format.js';
import { cacheFolder } from '../host/primitives/cache.js';
import { holding } from '../host/primitives/claims.js';
import { readIfPresent } from '../host/primitives/files.js';

const INSTALL_TIMEOUT_MS = 30 * 60_000;

export function isDebianFamily(): boolean {
  const release = process.platform === 'linux' ? readIfPresent('/etc/os-release')?.toString() : undefined;
  return /^ID(_LIKE)?=.*\b(debian|ubuntu)\b/m.test(release ?? '');
}

/** Installs those that are missing. As root it just does; anyone else is asked before sudo runs. */
export async function ensureSystemPackages(packages: string[], say: (line: string) => void): Promise<void> {
  if (!isDebianFamily()) {
    throw hostFault(
      `Only on Debian and Ubuntu can Checkride install system packages. It needs ${packages.join(', ')}.`,
    );
  }
  if ((await missingOf(packages)).length === 0) return;
  // Two runs of apt fail on each other's locks.
  await holding(join(cacheFolder(), 'building', 'system-packages'), async () => {
    const missing = await missingOf(packages);
    if (missing.length > 0) await install(missing, say);
  });
}

async function missingOf(packages: string[]): Promise<string[]> {
  const format = '${Package} ${db:Status-Status}\n';
  const { stdout } = await execa('dpkg-query', ['--show', `--showformat=${format}`, '--', ...packages], {
    reject: false,
    timeout: 60_000,
  });
  const lines = stdout.split('\n');
  return packages.filter((name) => !lines.includes(`${name} installed`));
}

async function install(packages: string[], say: (line: string) => void): Promise<void> {
  const isRoot = process.getuid?.() === 0;
  const sudo = isRoot ? '' : 'sudo ';
  const installArguments = ['install', '-y', '--no-install-recommends', ...packages];
  const command = `${sudo}apt-get update && ${sudo}apt-get ${installArguments.join(' ')}`;
  if (!isRoot) await askForSudo(packages, command);
  say(`Installing ${packages.join(', ')}`);
  const aptGet = ['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-o', 'DPkg::Lock::Timeout=300'];
  const [program = '', ...words] = isRoot ? aptGet : ['sudo', ...aptGet];
  const apt = (args: string[]) =>
    execa(program, [...words, ...args], { all: true, stdin: 'ignore', reject: false, timeout: INSTALL_TIMEOUT_MS });
  // One dead third-party source fails the update, and need not stop the install.
  await apt(['update']);
  const result = await apt(installArguments);
  if (result.failed) {
    const output = clipStart(result.all ?? '', 2000);
    throw hostFault(`The install failed. Run it yourself, then try again:\n  ${command}\n${output}`);
  }
}

async function askForSudo(packages: string[], command: string): Promise<void> {
  const refusal = hostFault(
    `These system packages are missing: ${packages.join(', ')}. Install them, then try again:\n  ${command}`,
  );
  if (!process.stdin.isTTY || !process.stderr.isTTY) throw refusal;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const question = terminal.question(`System packages are missing. Run this now?\n  ${command}\n[y/N] `);
  const answer = await Promise.race([question, closed]).catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw refusal;
}
