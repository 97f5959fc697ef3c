// A cold boot is slow in VirtualBox's interpreter, which keeps this out of the lanes that CI runs.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.js';
import { virtualBoxHome } from '../support/virtualbox.js';
import { succeeds } from './lifecycle-contract.js';

test('a linked clone of a VirtualBox VM made from a disk boots, with its login and its shares', async () => {
  const home = await virtualBoxHome();
  const project = new Project(undefined, home.variables);
  onTestFinished(() =>
    project
      .cli(['down'])
      .then(home.cleanUp)
      .then(() => project.dispose()),
  );
  const { disk, user, key } = home.lab;
  project.write('in/fact.txt', 'from the host');
  mkdirSync(join(project.folder, 'out'));
  const shared_folders = [
    { name: 'in', path: 'in', read_only: true },
    { name: 'out', path: 'out' },
  ];
  const run = `for share in in out; do mkdir /mnt/$share; busybox mount -t vboxsf $share /mnt/$share; echo guest >/mnt/$share/new; done
    cat /mnt/in/fact.txt`;
  const status = await project.fly({
    machine: 'clone',
    steps: [
      { machine: 'source', create: { hypervisor: 'virtualbox', disk, memory: 256, ssh: { user, key } } },
      { create: { clone: 'source', shared_folders } },
      'start',
    ],
    checks: [{ run, shell: 'sh', elevated: true, equals: 'from the host' }],
  });
  succeeds(status);
  expect(readFileSync(join(project.folder, 'out/new'), 'utf8')).toBe('guest\n');
  expect(existsSync(join(project.folder, 'in/new'))).toBe(false);
  expect((await project.call('vm_info', { vm_name: 'clone' })).addresses).toEqual(['10.0.2.15']);
}, 1_800_000);
