// Which shell commands the hook stops. claude-code.long.test.js shows that Claude Code obeys it.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Fence } from '../../dist/host/stores/fence.js';
import { hookCommand } from '../../dist/operations/hook/command.js';
import { invoke, newSite } from '../access/site.js';
import { writeJob } from '../evidence/boxes.js';

const UUID = '0a1b2c3d-0000-4000-8000-00000000abcd';

async function judge(machineIn, status) {
  const site = newSite();
  site.write('shop/lab/Vagrantfile');
  site.write('shop/lab/.vagrant/machines/db/virtualbox/id', UUID);
  site.write('shop/lab/.vagrant/machines/web/virtualbox/id', 'another');
  site.write('shop/lab/sub/file');
  const { job_id, folder } = await writeJob(site, { status });
  const machines = { vm: { name: 'vm', key: 'key', ...machineIn(join(site.root, 'shop/lab')) } };
  site.write(join(folder, 'job.json').slice(site.root.length), JSON.stringify({ v: 1, site: { machines } }));
  new Fence(site.home.machineFolder('key')).grant(job_id);
  return async (commands) => {
    const stopped = [];
    for (const command of commands)
      if ((await invoke(site.owner, hookCommand, { command })).objection?.includes(job_id)) stopped.push(command);
    return stopped;
  };
}

const byName = () => ({ driver: { kind: 'virtualbox', name: 'Shop DB', uuid: UUID } });
const byVagrant = (dir) => ({
  driver: { kind: 'virtualbox', name: 'vm', uuid: 'none' },
  vagrant: { dir, name: 'db', data: join(dir, '.vagrant/machines/db/virtualbox') },
});
const BY_NAME = [
  'VBoxManage controlvm "Shop DB" poweroff',
  "ls && sudo -u me /usr/bin/vboxmanage snapshot 'shop db' restore clean",
  'VBoxManage startvm Shop\\ DB',
  'VM="Shop DB"; VBoxManage unregistervm "$VM" --delete',
  `bash -c 'timeout 5 VBoxManage controlvm "Shop DB" reset'`,
  '& "C:\\Program Files\\Oracle\\VirtualBox\\VBoxManage.exe" controlvm "Shop DB" pause',
];
const EITHER = [
  `echo $(VBoxManage showvminfo {${UUID}})`,
  'cd lab && vagrant destroy -f',
  'cd lab/sub; vagrant halt db',
  'VAGRANT_CWD=lab vagrant snapshot restore clean',
];
const HARMLESS = [
  'VBoxManage list vms',
  'VBoxManage controlvm other poweroff',
  'git commit -m "VBoxManage controlvm Shop DB; vagrant up"',
  `grep -r VBoxManage ${UUID}`,
  'cd lab && vagrant up web',
  'cd lab && vagrant box list && vagrant --version',
  'vagrant up',
];
const ALL = [...BY_NAME, ...EITHER, ...HARMLESS];

test('it stops what aims at a leased machine under any of its names, and nothing else', async () => {
  expect(await (await judge(byName, undefined))(ALL)).toEqual([...BY_NAME, ...EITHER]);
  expect(await (await judge(byVagrant, undefined))(ALL)).toEqual(EITHER);
});

test('it stops nothing once the job has ended', async () => {
  expect(await (await judge(byName, 'SUCCESS'))(ALL)).toEqual([]);
});
