import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { preparePlan } from '../../dist/operations/jobs/plan-request.js';
import { Session } from '../../dist/operations/session.js';
import { Project } from '../support/project.js';

const SETTINGS =
  'machines:\n  box:\n    ssh: { port: 2222, user: me, password: 007 }\nhost_commands:\n  build: [make]\n';
const CLEAN = `name: café
machine: box
steps:
  - start
  - run: |
      echo one
      echo two
    ok: [0, 3010]
checks:
  - { run: echo 1.10, equals: 1.10 }
`;
const project = new Project();
afterAll(() => project.dispose());

function prepare(plan, { settings = SETTINGS, ...request } = {}) {
  project.write('checkride.yaml', settings);
  project.write('plan.yaml', plan);
  return preparePlan(new Session({ audience: 'person', actor: 'test', cwd: project.folder, variables: project.env }), {
    plan_path: 'plan.yaml',
    ...request,
  });
}

async function problemsOf(plan, request) {
  const error = await prepare(plan, request).then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ kind: 'input' });
  return error.problems.map(({ file, line, message }) => `${file}:${line}: ${message}`);
}

describe('files as people save them', () => {
  test.each([
    ['a byte order mark', (text) => Buffer.from(`\ufeff${text}`)],
    ['CRLF', (text) => Buffer.from(text.replaceAll('\n', '\r\n'))],
    ['CR', (text) => Buffer.from(text.replaceAll('\n', '\r'))],
    ['UTF-16LE with CRLF', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
    ['document markers', (text) => `---\n${text}...\n`],
  ])('%s reads like a clean file', async (_, save) => {
    const clean = await prepare(CLEAN);
    expect(clean.plan).toMatchObject({
      name: 'café',
      steps: [{}, { action: { command: 'echo one\necho two\n', ok: [0, 3010] } }],
      checks: [{ action: { equals: '1.10' } }],
    });
    expect([...clean.handoff.values()]).toEqual(['007']);
    expect(await prepare(save(CLEAN), { settings: save(SETTINGS) })).toEqual(clean);
  });

  test('a legacy code page is refused at its line', async () => {
    expect(await problemsOf(Buffer.from('\nname: café', 'latin1'))).toEqual([
      'plan.yaml:2: This line is not valid UTF-8. Save the file as UTF-8.',
    ]);
  });

  test('UTF-16 with no mark is refused, and not guessed at', async () => {
    expect(await problemsOf(Buffer.from('steps: [start]', 'utf16le'))).toEqual([
      'plan.yaml:1: This line holds a NUL character, as UTF-16 with no byte order mark does. Save the file as UTF-8.',
    ]);
  });

  test('fields go beside a step or inside it, and anchors merge', async () => {
    const { plan } = await prepare(
      'machine: box\nsteps:\n  - &a { run: make, cwd: src }\n  - run: { command: make, cwd: src }\n  - { <<: *a, cwd: src }',
    );
    expect(plan.steps.map(({ action }) => action)).toEqual(Array(3).fill({ kind: 'run', command: 'make', cwd: 'src' }));
  });
});

describe('bad input', () => {
  test('gets every problem at once, each with its line and the nearest spelling', async () => {
    const plan = `machine: bxo
dedline: 1h
vars: { version: 2 }
steps:
  - strat
  - run: echo {{vars.verison}}
  - run: make
    timout: 1h
  - wait: 30
  - host: biuld
  - reboot: if_neded
  - run: echo {{saved.later}} {{secret.X}}
  - run: date
    save: later
checks:
  - { run: x, contians: y }
`;
    const expected = [
      /:1: There is no machine "bxo". Did you mean "box"\?/,
      /:2: .*"dedline". Did you mean "deadline"\?/,
      /:5: There is no step "strat". Did you mean "start"\?/,
      /:6: .*Did you mean "version"\?/,
      /:8: .*"timout". Did you mean "timeout"\?/,
      /:9: "wait" .*like 30s or 30m/,
      /:10: .*Did you mean "build"\?/,
      /:11: "reboot" .*Did you mean "if_needed"\?/,
      /:12: .*Add "save: later" to an earlier step/,
      /:12: .*Did you mean "{{secrets.X}}"\?/,
      /:16: .*Did you mean "contains"\?/,
    ];
    expect(await problemsOf(plan)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  test.each([
    ['- run: {{vars.x}}', /Put the value in quotes/],
    ['- run: ! grep x y', /reads a leading "!"/],
    ['- run: [ -f x ]', /Put the value in quotes/],
    ['- run: echo a: b', /holds ": " in quotes/],
    ['- run:', /"run" is missing/],
    ['- upload: { from: plan.yaml, to: "C:\\new\\a.txt" }', /Use single quotes/],
    ['- upload: { from: "*.yaml", to: x }', /matches 2 files/],
    ['- upload: { from: none.deb, to: x }', /No file matches none.deb/],
    ['- { run: a, stop: }', /two steps/],
    ['- { run: a, run: b }', /set twice/],
    ['- { run: a, when: failed }', /only under "finally"/],
    ['- snapshot: s', /has only a shell/],
    ['- run: echo {{secrets.NONE}}', /checkride secret set NONE/],
    ['- check: { run: a, matches: "(" }', /not a JavaScript regular expression/],
    ['- check: { run: a, contains: "" }', /is empty/],
    ['- check: { name: nothing }', /needs one of: run, http/],
    ['- include: plan.yaml', /includes itself/],
    ['- include: pln.yaml', /Did you mean "plan.yaml"/],
    ['checks:\u00a0[]\nfinally: []', /no-break/],
    ['```', /Markdown fence/],
    ['\t- start', /Indent with spaces/],
  ])('%s', async (step, message) => {
    expect((await problemsOf(`machine: box\nsteps:\n${step}\n`))[0]).toMatch(
      new RegExp(`^plan.yaml:3: .*${message.source}`),
    );
  });

  test('an empty plan, a misspelt variable and a missing one', async () => {
    expect((await problemsOf(''))[0]).toMatch(/not a plan/);
    expect((await problemsOf('steps: []'))[0]).toMatch(/no steps and no checks/);
    expect(await problemsOf('vars: { build: }\nsteps: [wait: 0s]', { vars: { biuld: '1' } })).toEqual([
      expect.stringMatching(/Did you mean "build"/),
      expect.stringMatching(/--var build=VALUE/),
    ]);
  });

  test("the settings' problems come with the plan's", async () => {
    const settings = 'machines:\n  a:\n    ssh: { user: me }\n  b:\n    qemu: { disk: d, memroy: 1 }\n';
    expect(await problemsOf('steps: [strat]', { settings })).toEqual(
      [/^checkride.yaml:3: .*never guessed/, /^checkride.yaml:5: .*Did you mean "memory"/, /^plan.yaml:1:/].map(
        (pattern) => expect.stringMatching(pattern),
      ),
    );
  });

  test('a mangled plan gives a plan or a refusal, and nothing else', async () => {
    const edit = fc.tuple(
      fc.nat(CLEAN.length),
      fc.nat(8),
      fc.constantFrom(...':-[]{}&*!|>\'"#\n ,?', '{{', '__proto__: ', '<<: ', '- include: x\n', ''),
    );
    const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 4 }), async (edits) => {
      const text = edits.reduce(
        (plan, [at, length, insert]) => plan.slice(0, at) + insert + plan.slice(at + length),
        CLEAN,
      );
      expect(
        await prepare(text).then(
          () => 'input',
          (error) => error.kind ?? error.stack,
        ),
      ).toBe('input');
    });
    await fc.assert(property, { seed: 3, numRuns: 400 });
  });
});

describe('limits', () => {
  const bomb = Array.from(
    { length: 12 },
    (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level}, `.repeat(9)}]`,
  ).join('\n');

  test.each([
    ['size', `#${'x'.repeat(1024 * 1024)}`, /limit of 1 MiB/],
    ['flow nesting', `steps: ${'['.repeat(500_000)}`, /limit of 32 levels/],
    ['block nesting', '- '.repeat(200_000), /limit of 32 levels/],
    ['expansion', `l0: &l0 [x]\n${bomb}`, /Aliases expand the file past the limit/],
    ['aliases', `a: &a x\nb: [${'*a, '.repeat(1001)}]`, /more aliases than the limit of 1000/],
    ['an alias of itself', 'steps: &a [*a]', /No anchor "&a"/],
    ['steps', `steps:\n${'- wait: 0s\n'.repeat(20_001)}`, /more steps than the limit of 20000/],
  ])('%s', async (_, plan, message) => {
    expect(await problemsOf(plan)).toEqual([expect.stringMatching(message)]);
  });

  test('includes that multiply', async () => {
    for (let level = 0; level < 12; level++)
      project.write(`i${level}.yaml`, `- include: i${level + 1}.yaml\n`.repeat(9));
    project.write('i12.yaml', '- wait: 0s');
    expect(await problemsOf('steps: [include: i0.yaml]')).toEqual([
      expect.stringMatching(/more includes than the limit of 1000/),
    ]);
  });
});
