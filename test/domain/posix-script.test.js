import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { writePosixScript } from '../../dist/domain/scripts/posix.js';

// "@" stands for the hole, in a script and in what it must print.
const PLACES = [
  ['printf %s @', '@'],
  ['printf %s a@b', 'a@b'],
  ['printf %s "a @ b"', 'a @ b'],
  ["printf %s 'a @ b'", 'a @ b'],
  [`printf %s "it's @"`, "it's @"],
  [`printf %s '"@"'`, '"@"'],
  ['printf %s \\"@', '"@'],
  ['printf %s "$(printf %s. @)"', '@.'],
  [`printf %s "$(printf '%s.' "@") @"`, '@. @'],
  ['printf %s "`printf %s. @`"', '@.'],
  ["# it's a comment @\nprintf %s @", '@'],
  ['printf %s a#@', 'a#@'],
  ["cat <<EOF\nit's @\nEOF\nprintf %s @", "it's @\n@"],
  ["cat <<-'A B'\n\t'$(\n\tA B\nprintf %s @", "'$(\n@"],
  ['printf %s $((1 << 2)) @', '4@'],
  ['printf %s "C:\\@ $@"', 'C:\\@ $@'],
  ['case a in a) printf %s @;; esac', '@'],
  ['printf %s "${UNSET:-@}"', '@'],
];

function partsOf(script) {
  return script.split('@').flatMap((text, index) => (index === 0 ? [text] : [{ variable: 'V' }, text]));
}

test.each(['sh', 'bash'])('%s reads a value as data wherever it stands', (shell) => {
  const script = PLACES.map(([written]) => `${writePosixScript(partsOf(written)).text}\nprintf '\\001'`).join('\n');
  const unit = fc.constantFrom(...`'"\`$\\ \n*;&|<>(){}#~!a`, '$(echo x)', 'EOF', 'é');
  const property = fc.property(fc.string({ unit, maxLength: 12 }), (value) => {
    const printed = execFileSync(shell, ['-c', script], { env: { ...process.env, V: value }, encoding: 'utf8' });
    expect(printed.split('\x01').slice(0, -1)).toEqual(PLACES.map(([, expected]) => expected.split('@').join(value)));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a quoted here-document cannot take a value, and arithmetic is reported', () => {
  expect(() => writePosixScript(partsOf("cat <<'EOF'\n@\nEOF"))).toThrow(/here-document/);
  expect(writePosixScript(partsOf('echo $(( (@) + 1 ))')).integers).toEqual(['V']);
  expect(writePosixScript(partsOf('echo $((1)) @')).integers).toEqual([]);
});
