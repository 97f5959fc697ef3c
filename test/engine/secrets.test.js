import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Home } from '../../dist/host/stores/home.js';
import { SealingCodec } from '../../dist/temporal/codec.js';
import { unusedPort } from '../support/ports.js';
import { until } from '../support/project.js';
import { gate, useShellProject } from '../support/shell-project.js';
import { payloadsIn, withTemporal } from '../support/temporal.js';

const canary = () => randomUUID().replaceAll('-', '');
const CANARIES = { STORED: canary(), FILED: canary(), EXPORTED: canary(), PASSWORD: canary() };
const fixture = useShellProject(({ ssh }) => ({
  machines: { box: { ssh: { ...ssh, password: CANARIES.PASSWORD } } },
  secrets: { FILED: { file: './filed.txt' }, EXPORTED: { env: 'ACME_TOKEN' } },
}));

/** Which canaries have a half anywhere in these bytes. */
function leaksIn(bytes) {
  return Object.keys(CANARIES).filter((name) =>
    [CANARIES[name].slice(0, 16), CANARIES[name].slice(16)].some((half) => bytes.includes(half)),
  );
}

function filesUnder(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => readOrNothing(join(entry.parentPath, entry.name)));
}

function readOrNothing(path) {
  try {
    return readFileSync(path);
  } catch {
    return Buffer.alloc(0);
  }
}

describe('a canary', () => {
  test('is nowhere, though printed in two halves with the worker killed between them', async () => {
    const { project, sshd } = fixture;
    // The engine starts from a shell that has never seen the variable.
    const { worker } = await project.up();
    await project.cli(['secret', 'set', 'STORED'], { input: `${CANARIES.STORED}\n` });
    project.write('filed.txt', Buffer.from(`\ufeff${CANARIES.FILED}\r\n`, 'utf16le'));
    const halves = `s={{secrets.STORED}}; printf 'key: %s' "\${s:0:16}"; { ${gate('second-half')}; } >/dev/null; printf '%s.' "\${s:16}"`;
    const plan = project.write('plan.yaml', {
      machine: 'box',
      steps: [
        { run: halves },
        {
          run: 'echo {{secrets.FILED}} "$T" | tee received; echo {{secrets.FILED}} | base64',
          env: { T: '{{secrets.EXPORTED}}' },
          save: 'printed',
        },
        { check: { name: 'arrived', run: 'cat received', equals: '{{secrets.FILED}} {{secrets.EXPORTED}}' } },
      ],
      checks: [
        { name: 'shown', run: 'cat received >&2; false' },
        { name: 'address', http: `http://127.0.0.1:${await unusedPort()}/{{secrets.STORED}}` },
      ],
      finally: [{ download: 'missing-{{secrets.STORED}}' }],
    });
    const { job_id } = await project.json(['run', plan, '--detach'], { env: { ACME_TOKEN: CANARIES.EXPORTED } });
    await project.untilOutput(job_id, '1-1', 'key: ');
    const commandLines = readdirSync('/proc')
      .filter(Number)
      .map((pid) => readOrNothing(`/proc/${pid}/cmdline`));
    expect(leaksIn(Buffer.concat([...commandLines, ...filesUnder(project.home)]))).toEqual([]);
    process.kill(worker, 'SIGKILL');
    await until('the new worker', () =>
      project.events(job_id, 'note').some(({ text }) => text.includes('Re-attached')),
    );
    await project.call('job_steer', { job_id, message: `try ${CANARIES.STORED}` });
    sshd.write('second-half');
    const status = await project.settled(job_id);

    expect(sshd.read('received')).toBe(`${CANARIES.FILED} ${CANARIES.EXPORTED}\n`);
    expect(project.output(job_id, '1-1')).toBe('key: [secret STORED].');
    expect(status.checks).toMatchObject([
      { passed: true },
      { actual: 'exit code 1: [secret FILED] [secret EXPORTED]' },
      { passed: false },
    ]);
    const { events } = await withTemporal(project, {}, (client) => client.workflow.getHandle(job_id).fetchHistory());
    const codec = new SealingCodec(new Home(project.home).keyring);
    // Temporal's own markers of `patched()` do not pass the codec.
    const unsealed = payloadsIn(events).filter((payload) => !codec.open(payload));
    expect(unsealed.map(({ data }) => String(data)).filter((text) => !text.includes('stretches'))).toEqual([]);
    const decoded = Buffer.concat(payloadsIn(events).map((payload) => (codec.open(payload) ?? payload).data));
    expect(decoded.toString()).toContain('[secret FILED]');
    expect(leaksIn(Buffer.concat([decoded, ...filesUnder(project.home)]))).toEqual([]);
    await until('its secrets to be forgotten', () => readdirSync(join(project.home, 'secrets/jobs')).length === 0);
  });

  test('that is missing stops the job before it starts, with the command that fixes it', async () => {
    await expect(
      fixture.project.start({ machine: 'box', steps: [{ run: 'echo {{secrets.EXPORTED}}' }] }),
    ).rejects.toThrow(/\$ACME_TOKEN.*checkride secret set EXPORTED/);
  });
});

describe('another local user', () => {
  test('reads nothing in a history, and cannot steer or wedge the job', async () => {
    const { project, sshd } = fixture;
    const job = await project.start({
      name: 'private-name',
      machine: 'box',
      steps: [{ run: gate('sealed') }, { confirm: 'private-question' }],
    });
    sshd.write('sealed');
    await project.settled(job);
    const history = await withTemporal(project, {}, async (client) => {
      const handle = client.workflow.getHandle(job);
      await handle.signal('message', { type: 'control', control: 'resume', id: 'x', job, actor: 'stranger' });
      await handle.signal('message');
      await handle.signal('no-such-signal', 1);
      return handle.fetchHistory();
    });
    await until('the record', () => project.events(job, 'signal.dropped').length === 3);
    expect(Buffer.concat(payloadsIn(history).map(({ data }) => data)).toString()).not.toMatch(/private|waiting/);
    expect(await project.status(job)).toMatchObject({ status: 'BLOCKED' });
    await project.call('job_control', { job_id: job, action: 'resume' });
    expect((await project.settled(job)).status).toBe('SUCCESS');
  });

  test('cannot start a job, even from a true copy of one', async () => {
    const { project, sshd } = fixture;
    const { job_id, detail } = await project.fly({ machine: 'box', steps: [{ run: 'echo ran >>forged' }] });
    const id = `${job_id.slice(0, -8)}00000000`;
    const spec = { ...JSON.parse(readFileSync(join(detail.black_box, 'job.json'), 'utf8')), id, root: id };
    const options = { workflowId: id, taskQueue: `checkride-host-${spec.host}`, args: [{ spec }] };
    await withTemporal(project, {}, (client) => client.workflow.start('pilot', options));
    const ending = withTemporal(project, { keys: true }, (client) => client.workflow.getHandle(id).result());
    await expect(ending).rejects.toMatchObject({ cause: { message: expect.stringContaining('not sealed') } });
    expect(sshd.read('forged')).toBe('ran\n');
  });
});
