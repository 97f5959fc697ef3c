// Each script is prepared as for a guest, and then run by real bash, dash and BusyBox.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, describe, expect, test } from 'vitest';
import { createHostCommands } from '../../dist/machines/shells/host/index.js';

const root = mkdtempSync(join(tmpdir(), 'checkride-strict-'));
const commands = createHostCommands(root, process.env);
afterAll(() => rmSync(root, { recursive: true }));

async function run(shell, script, { isStrict = true } = {}) {
  const id = randomUUID();
  const command = { script: [script], env: {}, interpreter: isStrict ? undefined : 'sh' };
  await commands.prepare(id, command, new AbortController().signal);
  const cwd = join(root, id);
  const [program, ...words] = shell.split(' ');
  const { exitCode: code, stdout } = await execa(program, [...words, join(cwd, 'script')], {
    ...{ cwd, reject: false, timeout: 20_000 },
    ...{ stdin: 'ignore', stderr: { file: join(cwd, 'stderr') } },
  });
  const line = isStrict ? Number(readFileSync(join(cwd, 'script.line'), 'utf8').slice(2)) || 1 : undefined;
  return { code, stdout, line };
}

const FAILING = [
  ['a line', 'true\nfalse\necho after', 1, 2],
  ['a missing program', '# first\n\nno-such-program\necho after', 127, 3],
  ['the first stage', 'true\n(exit 3) 2>&1 | tee log\necho after', 3, 2],
  ['a middle stage', 'echo a | sh -c "cat; exit 4" | cat >/dev/null', 4, 1],
  ['a stage before a reader that stops early', 'sh -c "echo a; exit 5" | head -1 >/dev/null', 5, 1],
  ['a line in a group that is a stage', '{\n  true\n  false\n  echo after\n} | cat\necho after', 1, 3],
  ['a function that is a stage, with its own trap', 'f() { trap : EXIT; false; echo after; }\nf | cat', 1, 2],
  ['a stage that replaces its shell', 'exec sh -c "exit 6" | cat', 6, 1],
  ['a stage fed by a here-document', 'true\nsh <<EOF | cat\nexit 7\nEOF\necho after', 7, 2],
  ['a pipeline over several lines', 'true\nfalse |\n  cat |\n  cat\necho after', 1, 2],
  ['a pipeline on the left of &&, in the last line', 'false | cat && echo after', 1, 1],
  ['a pipeline on the right of &&', 'true && false | cat\necho after', 1, 1],
  ['a negated line', 'true\n! echo ERROR | grep -q ERROR\necho after', 1, 2],
  ['the writer of a negated pipeline', '! cat missing | grep -q ERROR', 1, 1],
  ['a negated search of a missing file', '! grep -q ERROR missing', 2, 1],
  ['a line in a loop', 'for n in 1 2; do\n  test $n = 2\ndone', 1, 2],
  ['a line in a branch', 'if true; then\n  false\n  echo after\nfi', 1, 2],
  ['a line in a subshell', '(\n  false\n  echo after\n)\necho after', 1, 2],
  ['a line in a substitution', 'true\nv=$(false; echo after)\necho after', 1, 2],
  ['a stage in a substitution', 'v=$(no-such-program | head -1)\necho after', 127, 1],
  ['a stage between backticks', 'v=`false | cat`\necho after', 1, 1],
  ['an exported value', 'export V="$(false)"\necho after', 1, 1],
  ['a local value', 'f() {\n  local v=$(false)\n  echo after\n}\nf', 1, 5],
  ['a missing program in an argument', 'test -z "$(no-such-program errors)"', 127, 1],
  ['a missing program in the list of a loop', 'for f in $(no-such-program); do echo after; done', 127, 1],
  ['a missing program in a here-document', 'cat >file <<EOF\nv=$(no-such-program)\nEOF\necho after', 127, 1],
  ['a line under a trap of its own', 'clean() {\n  true\n}\ntrap clean EXIT\nfalse\necho after', 1, 5],
  ['a stage with no PATH and noclobber', 'set -Cu\nPATH=/none\n(exit 3) | read -r v || exit 9', 9, 3],
  [
    'a stage after a writer that met a closed pipe',
    "perl -e '$SIG{PIPE}=q(IGNORE); 1 while print 1; die $!' | head -c0\nfalse | cat >/dev/null",
    1,
    2,
  ],
];

const HANDLED = [
  ['a condition', 'if false; then echo no; else echo yes; fi', 'yes'],
  ['||', 'false || echo yes', 'yes'],
  ['&&', 'false && echo no\necho yes', 'yes'],
  ['a pipeline before ||', 'false | cat || echo yes', 'yes'],
  ['a negated pipeline as a condition', 'if ! false | cat; then echo yes; fi', 'yes'],
  [
    'a search in what a failing program printed',
    'if sh -c "echo down; exit 3" | grep -q down; then echo yes; fi',
    'yes',
  ],
  ['a condition that fails and then holds', 'n=0\nuntil test $n = 2 | cat; do n=$((n+1)); done\necho $n', '2'],
  ['a negated search that finds nothing', '! echo fine | grep -q ERROR\necho yes', 'yes'],
  ['a writer that head closed', 'yes | head -1', 'y'],
  ['two writers that grep closed', 'yes | cat | grep -q y\necho yes', 'yes'],
  ['a loop that head closed', 'while :; do echo y; done | head -1', 'y'],
  ['a closed writer in a substitution', 'v=$(yes | head -1)\necho $v', 'y'],
  [
    'a writer that takes a closed pipe for an error',
    "perl -e '$SIG{PIPE}=q(IGNORE); 1 while print 1; die $!' | head -c1",
    '1',
  ],
  ['an answer by exit code in an argument', 'test "$(grep -c x /dev/null)" = 0\necho yes', 'yes'],
  ['a look for a program', 'test -z "$(command -v no-such-program)"\necho yes', 'yes'],
  ['set +e', 'set +e\nfalse\necho $?\n(exit 3) | cat\necho $?', '1\n3'],
  ['a job in the background', 'false | cat &\nwait\necho yes', 'yes'],
];

/** Nothing fails in these, so the edits must change nothing. */
const ORDINARY = [
  'false || echo $? | cat\nif (exit 3); then :; else\n  echo $?\nfi',
  "cat <<'EOF' | tr a b\na | $(a) ; `a`\nEOF\ncat <<-EOF |\n\t$(echo a | cat)\n\tEOF\ncat",
  'case a in\n  b) echo b ;;\n  a | c) echo a | cat;;\nesac | cat # a | comment',
  'echo "$(echo "a  b" | cat)" `echo c | cat` "`echo \\`echo d\\` | cat`" ${none:-$(echo e | cat)} $(( $(echo 1 | cat) + 1 ))',
  'v=$(\n  echo a # why\n)\nw=$(cat <<EOF\nb\nEOF\n)\necho $v $w $()',
  'f() { echo "$@" | cat; return 0; }\nset -- "é 🛩" b\nf "$@" | while read -r a b; do echo "$b$a"; done',
  '#!/bin/sh\nset -eu\n(echo a; echo b)|(cat)|{ cat; }>out\ncat out;exec echo c',
  'false || echo "$(echo $?)"\nf() { cat <<EOF | cat\na\nEOF\n}\necho "$(f)"',
  'sleep 5 &\nkill $!\nexec 3>&1\nv=$({ echo a >&3; echo b; } | cat)\necho $v\nexit',
  'echo a \\\n  b |\n  # between\n  cat &&\n  echo c',
];

describe.each(['bash', 'dash', 'busybox sh'])('in %s', (shell) => {
  test.each(FAILING)('%s that fails ends the script', async (_, script, code, line) => {
    expect(await run(shell, script)).toEqual({ code, line, stdout: '' });
  });

  test.each(HANDLED)('%s is no failure', async (_, script, stdout) => {
    expect(await run(shell, script)).toMatchObject({ code: 0, stdout });
  });

  test.each(ORDINARY)('%j prints what it does as written', async (script) => {
    const { stdout, code } = await run(shell, script, { isStrict: false });
    expect([code, stdout === '']).toEqual([0, false]);
    expect(await run(shell, script)).toMatchObject({ code, stdout });
  });
});

test.each([
  ['mkdir -p a/b\ncd $_\nbasename "$PWD"', 0, 'b'],
  ['(exit 3) | cat\necho "${PIPESTATUS[@]}"', 0, '3 0'],
  ['set -o pipefail\nyes | head -1', 0, 'y'],
  ['set +o pipefail\nfalse | cat\necho yes', 0, 'yes'],
  ['n=0\n((n++))\necho $n\n((n > 1))\necho after', 1, '1'],
  ['f() { echo a | cat; }\nexport -f f\nbash -c f', 0, 'a'],
  ['echo a >file\necho "$(<file)"\ntime echo b |& cat\nsleep 5 &\njobs -p | xargs kill', 0, 'a\nb'],
  ['diff <(no-such-program a) <(no-such-program b)', 127, ''],
  ['[[ -z $(no-such-program) ]]', 127, ''],
  ['echo before\nif then', 2, 'before'],
])("bash's own %j", async (script, code, stdout) => {
  expect(await run('bash', script)).toMatchObject({ code, stdout });
});
