import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findOneFile } from '../../dist/host/primitives/local-file.js';
import { preparePlan } from '../../dist/operations/jobs/plan-request.js';
import { newSite, shellOn } from './site.js';

function furnish(more) {
  const site = newSite();
  const qemu = { qemu: { disk: 'app.bin' }, ssh: { user: 'me', key: 'id' } };
  const machines = { vm: qemu, vault: { ...shellOn(9), agents: 'off' } };
  const secrets = { KEY: { file: 'key.txt' } };
  site.write('shop/checkride.yaml', { machines, secrets, host_commands: { build: ['true'] }, ...more });
  for (const file of ['shop/app.bin', 'shop/id', 'shop/key.txt', 'bank/a.bin', 'bank/b.bin'])
    site.write(file, 'content');
  site.write('bank/plan.yaml', 'steps: [start]');
  site.write('shop/state/jobs/JOB/files/1-1/log.txt');
  symlinkSync(join(site.root, 'bank'), join(site.root, 'shop/link'));
  const prepare = (session, ...steps) => preparePlan(session, { plan: { machine: 'vm', steps } });
  return { ...site, prepare, agent: site.sessionIn('shop', 'agent') };
}

const upload = (from) => ({ upload: { from, to: 'x' } });
const made = (create) => ({ machine: 'new', create: { hypervisor: 'qemu', iso: 'app.bin', ...create } });
const OUTSIDE = /outside the allowed folders/;

test.each([
  [[upload('../bank/a.bin')], OUTSIDE],
  [[upload('link/a.bin')], OUTSIDE],
  [[{ host: 'build' }, upload('../bank/a.bin')], OUTSIDE],
  [[upload('l*/a.bin')], /No file matches/],
  [[upload('checkride.yaml')], /is the settings, or a key/],
  [[upload('key.txt')], /is the settings, or a key/],
  [[upload('id')], /is the settings, or a key/],
  [[upload('state/run/down')], /the engine's home/],
  [[upload('state/jobs/*/files/*/log.txt')], /No file matches/],
  [[{ include: 'link/plan.yaml' }], OUTSIDE],
  [[{ click: { image: '../bank/a.bin' } }], OUTSIDE],
  [[{ insert: '../bank/a.bin' }], OUTSIDE],
  [[{ pilot: { goal: 'g', attached: true, files: 'link/a.bin' } }], OUTSIDE],
  [[made({ answer_files: ['../bank/a.bin'] })], OUTSIDE],
  [[made({ ssh: { user: 'me', key: '../bank/a.bin' } })], OUTSIDE],
  [[made({ shared_folders: [{ name: 's', path: 'link', read_only: true }] })], OUTSIDE],
  [[made(shellOn(9))], /on which agents may not act/],
])('%j is for a person only', async (steps, message) => {
  const { prepare, agent, owner } = furnish();
  await expect(prepare(agent, ...steps)).rejects.toThrow(message);
  await prepare(owner, ...steps);
});

test('an agent names no plan or folder outside, and a refusal tells it of no file there', async () => {
  const { prepare, agent } = furnish();
  await expect(preparePlan(agent, { plan_path: '../bank/plan.yaml' })).rejects.toThrow(OUTSIDE);
  await expect(preparePlan(agent, { plan_path: '../bank/plam.yaml' })).rejects.not.toThrow('Did you mean');
  await expect(prepare(agent, upload('{../bank,x}/*.bin'))).rejects.toThrow(/^(?![^]*b\.bin)/);
  await expect(prepare(agent, { mechanic: 'g', folder: 'link' })).rejects.toThrow(OUTSIDE);
});

test('an agent may use the project, the folders that the settings add, and a download by its exact path', async () => {
  const { prepare, agent, tokenFor, root } = furnish({ allowed_folders: '../bank' });
  const download = upload('state/jobs/JOB/files/1-1/log.txt');
  const { site } = await prepare(
    agent,
    upload('*.bin'),
    upload('link/a.bin'),
    download,
    made({ ssh: { user: 'me', key: 'id' } }),
  );
  expect(site.allowed.folders).toEqual([join(root, 'shop'), join(root, 'bank')]);
  const remote = await tokenFor('shop', { name: 'ada', person: true, access: 'write' });
  await expect(prepare(remote, download)).rejects.toThrow("the engine's home");
});

test("a server that was started in the user's home folder does not open it", async () => {
  const { prepare, agent, root } = furnish();
  vi.stubEnv('HOME', join(root, 'shop'));
  onTestFinished(() => vi.unstubAllEnvs());
  await expect(prepare(agent, upload('app.bin'))).rejects.toThrow('(there are none)');
});

test('a link that appears after the plan was read leads nowhere either', async () => {
  const { prepare, agent, root } = furnish();
  const { site, plan } = await prepare(agent, { host: 'build' }, upload('later.bin'));
  symlinkSync(join(root, 'bank/a.bin'), join(root, 'shop/later.bin'));
  expect(() => findOneFile('later.bin', plan.steps[1].folders, site.allowed)).toThrow(OUTSIDE);
});
