import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { diffOf, editOf } from '../../dist/domain/replay/diff.js';
import { writePlan } from '../../dist/domain/replay/writing.js';
import { planOf } from './history.js';

const actionsOf = (steps) => steps.map(({ action }) => action);

test('steps and checks read back as they were', () => {
  const plan = planOf(`
steps:
  - start: { wait: false }
  - stop
  - reboot: if_needed
  - snapshot: { name: a, replace: true }
  - { run: "a\\nb # c", ok: [0, 3010], env: { A: "1.10" }, shell: sh, save: x }
  - wait: { run: test -e x }
  - wait: 30s
  - check: { name: n, run: x, cwd: /, contains: a, equals: "" }
  - { click: { image: ./a.png, near: B, mask: [[1, 2, 3, 4]] }, until: { absent: C } }
  - drag: { from: A, to: { x: 1, y: 2 } }
  - input: [type: a, keys: ctrl+a, click: { x: 1, y: 2 }]
  - guest: { file_mkdir: { path: /a } }
  - vagrant: up
checks:
  - { screen: Welcome, within: 30s }
  - { http: "http://127.0.0.1/", status: [200, 204] }
`);
  const entries = (steps) => steps.map(({ action }) => ({ action }));
  const again = planOf(writePlan([], { name: 'again' }, { steps: entries(plan.steps), checks: entries(plan.checks) }));
  expect([again.steps, again.checks].map(actionsOf)).toEqual([plan.steps, plan.checks].map(actionsOf));
});

test("a pilot's and a screen's words stay text, in steps and in comments", () => {
  const words = fc
    .string({ unit: fc.constantFrom(...'ab \n\r\t#:-!&*"\'{}[]|>é\u2028', '\n- run: x') })
    .map((text) => `${text}x`);
  fc.assert(
    fc.property(words, (text) => {
      const action = { kind: 'type', text, until: { absent: text } };
      const { steps } = planOf(
        writePlan([text], {}, { steps: [{ action, intent: text, comment: text, review: text }] }),
      );
      expect(steps).toMatchObject([{ action, intent: text }]);
    }),
    { seed: 1, numRuns: 150 },
  );
});

const BLOCK =
  'heal: true\nsteps:\n  # First\n  - click: Next # this one\n    timeout: 5s\n  - keys: tab\n  - click: Done';
const STEPS = [{ click: 'Next', timeout: '5s' }, { keys: 'tab' }, { click: 'Done' }];

test.each([
  ['as written', `${BLOCK}\n`],
  ['with no last line end', BLOCK],
  ['with CRLF', `${BLOCK}\n`.replaceAll('\n', '\r\n')],
  ['as JSON', JSON.stringify({ heal: true, steps: STEPS }, null, 2)],
])('the diff of two repairs applies to a plan %s', (_, text) => {
  const source = { name: 'plan.yaml', text };
  const [first, , last] = planOf(text).steps;
  const click = (label, inherits) => ({ action: { kind: 'click', text: label }, inherits });
  const edits = [
    editOf(source, first, [click('Skip'), click('Continue', true)]),
    editOf(source, last, [click('Close', true)]),
  ];
  const folder = mkdtempSync(join(tmpdir(), 'checkride-diff-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, source.name), text);
  execFileSync('patch', ['-p1', '--binary', '--fuzz=0'], { cwd: folder, input: diffOf([source], edits) });
  expect(planOf(readFileSync(join(folder, source.name), 'utf8')).steps).toMatchObject([
    { title: 'click "Skip"' },
    { title: 'click "Continue"', timeout_ms: 5000 },
    { title: 'keys tab' },
    { title: 'click "Close"' },
  ]);
});
