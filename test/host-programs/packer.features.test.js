// Real Packer, with its built-in `file` and `null` builders and its shell-local provisioner.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { pathWithBuilders } from '../lab/host-tools.js';
import { Project } from '../support/project.js';
import { argumentsWith, filesWith, keepHomeApart, killWorker, linesOf, reattachments, toolsOf } from './support.js';

const SECRET = 'canary-packer-4417';
const TEMPLATE = `
variable "version" { type = string }
variable "licence" { type = string }
source "file" "image" {
  content = "version \${var.version}"
  target  = "image.txt"
}
build {
  sources = ["source.file.image"]
  provisioner "shell-local" {
    inline = ["sh provision.sh"]
  }
}`;
const PROVISION = `#!/bin/sh
echo "ran checkpoint=$CHECKPOINT_DISABLE" >>log
echo "licence $PKR_VAR_licence"
echo waiting
until [ -e go ]; do sleep 0.05; done
exit "$(cat go)"
`;

const fixture = {};
const call = toolsOf(fixture);
const images = (...path) => join(fixture.project.folder, 'images', ...path);

beforeAll(async () => {
  const base = { template: 'images/base.pkr.hcl', vars: { version: '1', licence: '{{secrets.LICENCE}}' } };
  const packer = {
    base: { ...base, inputs: ['version'] },
    old: 'images/old.json',
    broken: 'broken',
    mine: { ...base, agents: 'off' },
  };
  const project = new Project(
    { packer, secrets: { LICENCE: { env: 'KEY' } } },
    { PATH: await pathWithBuilders(), KEY: SECRET },
  );
  keepHomeApart(project);
  project.write('images/base.pkr.hcl', TEMPLATE);
  project.write('images/provision.sh', PROVISION);
  project.write('images/old.json', JSON.stringify({ builders: [{ type: 'file', content: 'old', target: 'old.txt' }] }));
  project.write('broken/a.pkr.hcl', 'build {');
  fixture.project = project;
});
beforeEach(() => ['go', 'log'].forEach((name) => rmSync(images(name), { force: true })));
afterAll(() => fixture.project.dispose());

test('a build outlives the worker, runs once, is followed line by line, and lists its artifact', async () => {
  const { project } = fixture;
  const version = '2 "$(touch owned)"';
  const { job_id, status } = await call('build_start', { build: 'base', inputs: { version } });
  expect(status).toBe('IN_PROGRESS');
  let [log, after] = ['', 0];
  const watch = async () => {
    const news = await call('build_watch', { job_id, after });
    [log, after] = [log + news.lines.map(({ text }) => `${text}\n`).join(''), news.last_seq];
    return news;
  };
  while (!log.includes('waiting')) expect((await watch()).status).toBe('IN_PROGRESS');
  expect(argumentsWith(SECRET)).toEqual([]);
  await killWorker(project);
  await project.up();
  project.write('images/go', '0');
  while ((await watch()).status === 'IN_PROGRESS');

  const artifacts = [{ build: 'file.image', description: 'Stored file: image.txt' }];
  expect(await call('build_status', { job_id })).toMatchObject({ status: 'SUCCESS', artifacts });
  expect(readFileSync(images('image.txt'), 'utf8')).toBe(`version ${version}`);
  expect(linesOf(images('log'))).toEqual(['ran checkpoint=1']);
  expect(reattachments(project, job_id)).toBe(1);
  expect(log.match(/waiting|licence .*LICENCE/g)).toHaveLength(2);
  expect(filesWith(project.home, SECRET)).toEqual([]);
  const { builds } = await call('build_status');
  expect(builds.map(({ build, status: last }) => [build, last])).toEqual([
    ['base', 'SUCCESS'],
    ['old', null],
    ['broken', null],
  ]);
});

test('a provisioner that fails fails the build, and so does a template that does not parse', async () => {
  const { project } = fixture;
  project.write('images/go', '3');
  const failed = await project.fly({ steps: [{ packer: 'base' }] });
  expect(failed).toMatchObject({ status: 'FAILED', outcome: expect.stringContaining('exit status: 3') });
  expect((await call('build_status', { job_id: failed.job_id })).artifacts).toEqual([]);
  expect((await project.fly({ steps: [{ packer: 'broken' }] })).outcome).toMatch(/packer init failed.*a\.pkr\.hcl/);
});

test('a name under "only" that matches no build fails the step, though another does match', async () => {
  fixture.project.write('images/go', '0');
  const build = (...only) => fixture.project.fly({ steps: [{ packer: 'base', only }] });
  expect((await build('file.image')).status).toBe('SUCCESS');
  expect(await build('file.image', 'file.imgae')).toMatchObject({
    status: 'FAILED',
    outcome: expect.stringContaining('not each of file.image,file.imgae names a build'),
  });
});

test('a template in the old JSON format builds', async () => {
  expect((await fixture.project.fly({ steps: [{ packer: 'old' }] })).status).toBe('SUCCESS');
  expect(readFileSync(images('old.txt'), 'utf8')).toBe('old');
});

test('a cancelled build is interrupted, so that Packer cleans up', async () => {
  const { project } = fixture;
  const { job_id } = await call('build_start', { build: 'base' });
  await project.untilOutput(job_id, '1-1', 'waiting');
  await call('job_control', { job_id, action: 'cancel' });
  expect((await project.settled(job_id)).status).toBe('CANCELLED');
  expect(project.output(job_id, '1-1')).toContain('Cleanly cancelled builds after being interrupted');
  expect(argumentsWith(images())).toEqual([]);
});

test('only what the settings name can be built, with only the inputs that they list', async () => {
  await expect(call('build_start', { build: './images/base.pkr.hcl' })).rejects.toThrow('not a valid name');
  await expect(call('build_start', { build: 'bsae' })).rejects.toThrow('Did you mean "base"?');
  await expect(call('build_start', { build: 'base', inputs: { licence: 'x' } })).rejects.toThrow(
    'takes no input "licence"',
  );
  await expect(call('build_start', { build: 'mine' })).rejects.toThrow('closed to agents');
});
