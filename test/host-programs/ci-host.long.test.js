import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { unusedPort } from '../support/ports.js';
import { useShellProject } from '../support/shell-project.js';
import { toolsOf } from './support.js';

const fixture = useShellProject(() => ({ ci: { machine: 'box', tools: ['sh'], free_disk_gib: 0 } }));
const call = toolsOf(fixture);

test('ci_check says who answers, and ci_run runs there', async () => {
  const host = await call('ci_check');
  expect(host).toMatchObject({ reachable: true, hostname: hostname(), user: fixture.sshd.ssh.user });
  expect(host.free_disk_bytes).toBeGreaterThan(1024 ** 2);
  expect(await call('ci_run', { command: 'echo "$A" >ran; exit 4', env: { A: 'b c' } })).toMatchObject({
    exit_code: 4,
  });
  expect(fixture.sshd.read('ran')).toBe('b c\n');
});

test('ci_preflight names each thing that is missing', async () => {
  expect(await call('ci_preflight')).toMatchObject({ ready: true });
  const { ready, findings } = await call('ci_preflight', { tools: ['no-such-tool'], free_disk_gib: 1_000_000 });
  expect(ready).toBe(false);
  expect(findings.filter(({ passed }) => !passed).map(({ name }) => name)).toEqual([
    'no-such-tool',
    '1000000 GiB free',
  ]);
  await expect(call('ci_preflight', { tools: ['a; b'] })).rejects.toThrow('not the name of a program');
});

test('a host that is down, read-only or not set is said to be', async () => {
  const { project, sshd } = fixture;
  const box = { ssh: { ...sshd.ssh, port: await unusedPort() }, agents: 'read' };
  project.write('checkride.yaml', { machines: { box }, ci: { machine: 'box' } });
  expect(await project.json(['call', 'ci_check'])).toMatchObject({ reachable: false, exitCode: 1 });
  expect(await call('ci_preflight')).toMatchObject({ ready: false, findings: [{ name: 'login' }] });
  await expect(call('ci_run', { command: 'true' })).rejects.toThrow('read-only for agents');
  project.write('checkride.yaml', { machines: { box } });
  await expect(call('ci_check')).rejects.toThrow('There is no CI host');
});
