// Follows the tutorial as a reader would, on OpenSSH on loopback. Its files, commands and output all come from the page.
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { root } from '../../scripts/setup.js';
import { BIN, Project, until } from '../support/project.js';
import { startSshd } from '../support/sshd.js';

const JOB_ID = /\d{8}-\d{6}-[0-9a-f]{8}/g;

/** A `yaml` block is a file that its first line names. A `console` block has commands, each with what it prints. */
function instructionsOf(page) {
  return [...page.matchAll(/^```(\w*)\n([^]*?)^```/gm)].flatMap(([, language, text]) => {
    if (language === 'yaml') return { file: /^# (\S+)\n/.exec(text)[1], text };
    if (language !== 'console')
      throw new Error(`The tutorial has a "${language}" block, which this test cannot follow`);
    return text
      .split(/^\$ /m)
      .slice(1)
      .map((entry) => {
        const [command, ...shown] = entry.trimEnd().split('\n');
        return { command, shown };
      });
  });
}

/** The lines must be printed whole and in a row, except where `…` stands for lines or for a part of one. */
function patternOf(shown) {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const lines = shown.map((line) => (line === '…' ? '(?:.*\n)*' : `${literal(line).replaceAll('…', '.*')}\n`));
  return new RegExp(`^${lines.join('').replace(JOB_ID, `(${JOB_ID.source})`)}`);
}

/** The slow install lasts until the engine has been stopped, however busy the host is. Other sleeps are real. */
const SLEEP = `#!/bin/sh
[ "$1" = 30 ] || exec /bin/sleep "$@"
until [ -e "$HOME/engine-stopped" ] || [ ! -d "$HOME" ]; do /bin/sleep 0.1; done
`;

test('the tutorial does what it shows', { timeout: 600_000 }, async () => {
  const sshd = await startSshd();
  const project = new Project();
  onTestFinished(() => project.dispose().finally(sshd.stop));
  chmodSync(project.write('bin/checkride', `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n`), 0o755);
  writeFileSync(join(sshd.home, '../bin/sleep'), SLEEP, { mode: 0o755 });
  const env = { ...project.env, PATH: [join(project.folder, 'bin'), project.env.PATH].join(delimiter) };
  // What the page tells readers to replace with their own. Job ids join it as they are printed.
  const own = new Map([
    ['deploy@192.0.2.10', `${sshd.ssh.user}@127.0.0.1:${sshd.port}`],
    ['~/.ssh/id_ed25519', sshd.ssh.key],
  ]);
  const exitCodes = [0];

  async function type(command) {
    const line = [...own].reduce((text, [example, real]) => text.replaceAll(example, real), command);
    const { all, exitCode } = await execa('sh', ['-c', `exec 2>&1; (exit ${exitCodes.at(-1)}); ${line}`], {
      cwd: project.folder,
      env,
      extendEnv: false,
      all: true,
      reject: false,
      stripFinalNewline: false,
    });
    exitCodes.push(exitCode);
    return all;
  }

  const instructions = instructionsOf(readFileSync(join(root, 'docs/tutorial.md'), 'utf8'));
  for (const [index, { file, text, command, shown }] of instructions.entries()) {
    if (file) {
      project.write(file, text);
      continue;
    }
    const pattern = patternOf(shown);
    // The page has its reader look at the log until the step has begun.
    const printed = command.startsWith('checkride logs')
      ? await until(command, () => type(command).then((text) => pattern.test(text) && text))
      : await type(command);
    if (command === 'checkride down') sshd.write('engine-stopped');
    expect(printed, command).toMatch(pattern);
    if (instructions[index + 1]?.command !== 'echo $?') expect(exitCodes.at(-1), `${command}\n${printed}`).toBe(0);
    const [, ...ids] = pattern.exec(printed);
    (shown.join('\n').match(JOB_ID) ?? []).forEach((example, at) => own.set(example, ids[at]));
  }

  expect(exitCodes.filter((code) => code !== 0)).toEqual([1]);
  expect(readFileSync(join(project.folder, 'report.html'), 'utf8')).toContain('it ran once');
  expect(readdirSync(sshd.home).filter((name) => name.startsWith('acme'))).toEqual([]);
});
