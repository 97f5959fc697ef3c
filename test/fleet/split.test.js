import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseAddress, parsePool } from '../../dist/domain/fleet/hosts.js';
import { splitByHost } from '../../dist/domain/fleet/split.js';
import { claimsOf } from '../../dist/domain/job/job.js';
import { readDraft } from '../../dist/domain/plan/read-draft.js';

/** A machine's host is its first letter, and `a` is the root's. */
function split(plan) {
  const draft = readDraft({ name: 'plan', identity: '', folder: '/', text: stringify(plan) });
  const parts = splitByHost(draft, 'pilot', 'a', ({ machine }) => machine?.[0], String);
  const outline = (job) =>
    [...job.steps, ...job.checks, ...job.finally].map(
      (step) => step.branches?.map(outline) ?? step.action.command ?? step.action.run,
    );
  const elsewhere = [...parts].map(([host, { steps }]) => [
    host,
    steps.flatMap(({ branches }) => branches.map(outline)),
  ]);
  return { draft, root: outline(draft), ...Object.fromEntries(elsewhere) };
}
const on = (machine, run) => ({ run, machine });

test('steps in a row on another host are one child, and each check or clean-up step is its own', () => {
  const { draft, ...shape } = split({
    steps: [on('a', '1'), on('b1', '2'), on('b2', '3'), on('c', '4'), on('b1', '5')].map((step) => ({ ...step })),
    checks: [on('b1', 'x'), on('b1', 'y')],
    finally: [{ ...on('c', 'z'), when: 'failed' }],
  });
  expect(shape).toEqual({
    root: ['1', [[]], [[]], [[]], [[]], [[]], [[]]],
    b: [['2', '3'], ['5'], ['x'], ['y']],
    c: [['4'], ['z']],
  });
  expect(draft.finally[0].when).toBe('failed');
});

test('a branch goes whole to the host of its machines, and one that spans hosts stays and is split', () => {
  const parallel = { whole: [on('b', '1'), on('b', '2')], mixed: [on('b', '3'), on('c', '4')], own: [on('a', '5')] };
  expect(split({ steps: [{ parallel }] })).toMatchObject({
    root: [[[], [[[]], [[]]], ['5']]],
    b: [['3'], ['1', '2']],
    c: [['4']],
  });
});

test('jobs on different hosts take the same machines in the same order', () => {
  const site = (host, ...keys) => ({
    host,
    machines: Object.fromEntries(keys.map((key) => [key, { name: key, key }])),
  });
  const [a, b] = [site('a', 'k2', 'k1'), site('b', 'k1')];
  const orders = [
    { host: 'A', site: a, outposts: { B: { site: b } } },
    { host: 'B', site: b, outposts: { A: { site: a } } },
  ].map((spec) => claimsOf(spec).map(({ host, key }) => `${host} ${key}`));
  expect(orders).toEqual([0, 1].map(() => ['A k1', 'B k1', 'A k2']));
});

test.each([
  ['Rack-1/my vm/2', { host: 'rack-1', machine: 'my vm/2' }, undefined],
  ['my vm/2', undefined, undefined],
  ['rack/', undefined, undefined],
  ['Pool: Windows, gpu', undefined, ['windows', 'gpu']],
])('%s is read', (typed, address, labels) => {
  expect([parseAddress(typed), parsePool(typed)]).toEqual([address, labels]);
});
