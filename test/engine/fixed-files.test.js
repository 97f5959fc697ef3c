import { existsSync, renameSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { StepContext } from '../../dist/activities/step-context.js';
import { hostFile } from '../../dist/activities/steps/files/fixed-files.js';
import { readSpec } from '../../dist/blackbox/spec.js';
import { sha256 } from '../../dist/host/primitives/files.js';
import { prepareFrozen } from '../../dist/operations/replay/frozen.js';
import { Session } from '../../dist/operations/session.js';
import { until } from '../support/project.js';
import { useShellProject } from '../support/shell-project.js';

const fixture = useShellProject(() => ({
  host_commands: { build: ['sh', '-c', 'echo built >built.txt'], lint: ['true'], bump: ['touch', 'bumped-2.deb'] },
}));
const upload = (from) => ({ upload: { from, to: `${from.replace(/\W/g, '')}.sent` } });
const sent = (from) => {
  const name = upload(from).upload.to;
  return existsSync(join(fixture.sshd.home, name)) ? fixture.sshd.read(name) : undefined;
};

/** Runs `meanwhile` while the job waits between the steps `before` and `after`. */
async function fly(before, meanwhile, after, more) {
  const { project } = fixture;
  const { job_id, question_id } = await project.fly({
    machine: 'box',
    steps: [...before, { confirm: 'Go?' }, ...after],
    ...more,
  });
  await meanwhile(job_id);
  await project.call('job_control', { job_id, action: 'resume', question_id });
  return project.settled(job_id);
}
const write = (name, content) => () => fixture.project.write(name, content);
const changed = (since) => ({ status: 'FAILED', outcome: expect.stringContaining(`has changed since ${since}`) });

test('a file that is overwritten before its step is not sent, and a rewind takes it anew', async () => {
  const { project } = fixture;
  project.write('app.txt', 'one');
  const status = await fly([], write('app.txt', 'two'), [{ host: 'lint' }, upload('app.txt')]);
  expect([status, sent('app.txt')]).toMatchObject([changed('the job started'), undefined]);
  const spec = readSpec(status.detail.black_box);
  const session = new Session({ audience: 'person', actor: 'test', cwd: project.folder, variables: project.env });
  const { site } = await prepareFrozen(session, spec, spec.plan, []);
  expect([spec.site, site].map(({ files }) => files[0].found.sha256)).toEqual([sha256('one'), sha256('two')]);
});

test('a glob keeps its file, and one that is written again with the same content is sent', async () => {
  write('pkg-1.deb', 'one')();
  const meanwhile = () => [write('pkg-1.deb', 'one')(), write('pkg-2.deb', 'two')()];
  expect([(await fly([], meanwhile, [upload('pkg-*.deb')])).status, sent('pkg-*.deb')]).toEqual(['SUCCESS', 'one']);
});

test('a glob whose file has given way to another is refused', async () => {
  const path = write('old-1.deb', 'one')();
  const meanwhile = () => [renameSync(path, `${path}.bak`), write('old-2.deb', 'two')()];
  expect(await fly([], meanwhile, [upload('old-*.deb')])).toMatchObject(changed('the job started'));
});

test('what a step builds is sent, also by another job of the mission, and is then fixed in its turn', async () => {
  const { project } = fixture;
  const steps = [{ parallel: { make: [{ host: 'build' }] } }, { parallel: { send: [upload('built.txt')] } }];
  for (const file of ['missing at the start', 'stale at the start']) {
    expect([(await project.fly({ machine: 'box', steps })).status, sent('built.txt')], file).toEqual([
      'SUCCESS',
      'built\n',
    ]);
    project.write('built.txt', 'stale');
  }
  const status = await fly([{ host: 'build' }], write('built.txt', 'stale'), [upload('built.txt')]);
  expect(status).toMatchObject(changed('a step of this job made it'));
});

test('the old file is not sent when a step has built a new one beside it', async () => {
  write('bumped-1.deb', 'one')();
  const { outcome } = await fixture.project.fly({ machine: 'box', steps: [{ host: 'bump' }, upload('bumped-*.deb')] });
  expect(outcome).toContain('matches 2 files');
});

test('a file that a person is asked for, and one that a saved value names, are read at their step', async () => {
  const after = [upload('asked.txt'), upload('{{saved.name}}')];
  const { status } = await fly([{ run: 'echo asked.txt', save: 'name' }], write('asked.txt', 'here'), after);
  expect([status, sent('asked.txt'), sent('{{saved.name}}')]).toEqual(['SUCCESS', 'here', 'here']);
});

test("each cell of a matrix is held to its own variable's file", async () => {
  for (const name of ['cell-a', 'cell-b']) write(name, 'one')();
  const matrix = { matrix: { x: ['a', 'b'] }, steps: [upload('cell-{{vars.x}}')] };
  const { children } = await fly([], write('cell-b', 'two'), [matrix]);
  expect(children).toMatchObject([{ status: 'SUCCESS' }, changed('the job started')]);
});

test('the worker hashes a large file, which may then be touched but not changed', async () => {
  const { project } = fixture;
  const path = project.write('large.img', '');
  truncateSync(path, 65 * 1024 * 1024);
  const onceHashed = (change) => async (job) => {
    await until('the hash', () => project.events(job, 'intent').some(({ facts }) => facts.path === path));
    change();
  };
  const touched = await fly(
    [],
    onceHashed(() => utimesSync(path, 1, 1)),
    [upload('large.img')],
  );
  expect(touched.status).toBe('SUCCESS');
  expect(readSpec(touched.detail.black_box).site.files[0].found.sha256).toBeUndefined();
  const cut = await fly(
    [],
    onceHashed(() => truncateSync(path, 1)),
    [upload('large.img')],
  );
  expect(cut).toMatchObject(changed('the job started'));
});

test('a reference image is held to its hash', () => {
  const { project } = fixture;
  project.write('logo.png', 'one');
  const step = { action: { kind: 'check', screen: { image: 'logo.png' } }, folders: [project.folder] };
  const found = { path: join(project.folder, 'logo.png'), sha256: sha256('one') };
  const site = { files: [{ pattern: 'logo.png', folders: step.folders, found }] };
  const context = new StepContext({ spec: { site }, familyHas: () => false }, { step });
  expect(hostFile(context, 'logo.png')).toBe(found.path);
  project.write('logo.png', 'two');
  expect(() => hostFile(context, 'logo.png')).toThrow('has changed since the job started');
});

test("a key does not pass an old job's verdict off for a changed file", async () => {
  const { project } = fixture;
  project.write('keyed.txt', 'one');
  const start = () => project.start({ machine: 'box', steps: [upload('keyed.txt')] }, { key: 'release' });
  const { job_id } = await project.settled(await start());
  project.write('keyed.txt', 'one');
  expect(await start()).toBe(job_id);
  project.write('keyed.txt', 'two');
  await expect(start()).rejects.toThrow('a file of its plan has changed');
});
