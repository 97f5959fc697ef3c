// No VM is started here.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { sessionOfToken } from '../../dist/operations/access/bearer.js';
import { findTool } from '../../dist/operations/index.js';
import { invoke } from '../access/site.js';
import { Project } from '../support/project.js';
import { virtualBoxHome } from '../support/virtualbox.js';

let virtualBox, project;

beforeAll(async () => {
  virtualBox = await virtualBoxHome();
  project = new Project(undefined, virtualBox.variables);
  await virtualBox.createVm('Acme: Guest');
  await virtualBox.manage('modifyvm', 'Acme: Guest', '--natpf1', 'ssh,tcp,127.0.0.1,2299,,22');
  project.write('lab/Vagrantfile', '');
  project.write('lab/.vagrant/machines/default/virtualbox/id', (await virtualBox.createVm('lab_default_1')).uuid);
});
afterAll(async () => {
  await project?.dispose();
  await virtualBox?.cleanUp();
});

test("init finds a VM with its forwarded port, and lists Vagrant's own only once", async () => {
  await project.cli(['init', '--user', 'me'], { reject: true });
  expect(parse(readFileSync(join(project.folder, 'checkride.yaml'), 'utf8')).machines).toEqual({
    lab: { vagrant: { dir: 'lab', name: 'default' } },
    'Acme-Guest': { virtualbox: 'Acme: Guest', ssh: { port: 2299, user: 'me' } },
  });
  expect((await project.call('vm_list')).machines).toMatchObject([{ state: 'off' }, { state: 'off' }]);
});

test('a token neither sees nor replaces a VM that its project does not name', async () => {
  const { uuid } = await virtualBox.createVm('stray');
  const { token } = await project.json(['token', 'create', 'ci', '--write']);
  const session = sessionOfToken(token, { face: 'test', variables: project.env });
  const call = (name, input) => invoke(session, findTool(name), input);
  expect([(await call('vm_list')).machines.length, (await project.call('vm_list')).machines.length]).toEqual([2, 3]);
  await expect(call('vm_info', { vm_name: uuid })).rejects.toThrow('not a machine of this project');
  const replacing = { vm_name: 'stray', clone: 'Acme-Guest', replace: true, confirm: true };
  await expect(call('machine_create', replacing)).rejects.toThrow('not a machine of this project');
});
