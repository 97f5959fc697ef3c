import { describe, expect, test } from 'vitest';
import { until } from '../support/project.js';
import { gate, useShellProject } from '../support/shell-project.js';

const fixture = useShellProject(({ ssh }) => ({
  machines: {
    watched: { ssh: { ...ssh, port: 1 }, agents: 'read' },
    backdoor: { ssh: { ...ssh, port: 1 } },
    hidden: { ssh: { ...ssh, port: 2 }, agents: 'off' },
  },
}));
const call = async (client, name, args) => (await client.callTool({ name, arguments: args })).structuredContent;

describe('jobs', () => {
  test('one client starts a job and leaves; another queries it, steers it and sees the end', async () => {
    const { project, sshd } = fixture;
    const first = await project.connect();
    const plan = `machine: box\nsteps:\n  - run: ${gate('handover')}\nchecks:\n  - { name: there, run: ls handover }`;
    const { job_id, status } = await call(first, 'job_start', { plan });
    await first.close();
    expect(status).toBe('IN_PROGRESS');

    const second = await project.connect();
    await project.untilOutput(job_id, '1-1', 'waiting');
    expect(await call(second, 'job_list', {})).toMatchObject({ jobs: [{ job_id, phase: 'running' }] });
    expect(await call(second, 'job_steer', { job_id, message: 'hurry' })).toMatchObject({ state: 'answered' });
    sshd.write('handover');
    const end = await second.callTool({ name: 'job_status', arguments: { job_id, wait_seconds: 45 } });
    expect(end.structuredContent).toMatchObject({
      status: 'SUCCESS',
      verified: true,
      checks: [{ name: 'there', passed: true, actual: 'handover' }],
      steering: [{ text: 'hurry' }],
    });
    expect(end.content[0].text.match(/^[A-Z_]+(?=:)/gm)).toEqual([
      'JOB_ID',
      'STATUS',
      'SCOPE',
      'OUTCOME',
      'ISSUES',
      'BLOCKED_BY',
      'DETAIL',
      'NEXT',
    ]);

    const page = await call(second, 'job_logs', { job_id, after: 0, limit: 2 });
    expect(page).toMatchObject({
      more: true,
      lines: [{ text: expect.stringContaining('job started') }, { text: expect.stringContaining('step 1') }],
    });
    expect((await call(second, 'job_logs', { job_id, after: page.last_seq })).lines[0].text).toBe('  | waiting');
  });

  test('with no worker, status answers, jobs start, and steering is kept', async () => {
    const { project, sshd } = fixture;
    const running = await project.start({ machine: 'box', steps: [{ run: gate('workerless') }] });
    await project.untilOutput(running, '1-1', 'waiting');
    const { supervisor, worker } = await project.up();
    process.kill(supervisor, 'SIGSTOP');
    process.kill(worker, 'SIGKILL');
    let later;
    try {
      await until(
        'the worker to be missed',
        async () => (await project.status(running)).phase === 'waiting_for_worker',
      );
      expect(await project.status(running)).toMatchObject({ status: 'IN_PROGRESS', step: { path: '1' } });
      later = await project.start({ name: 'later', machine: 'box', steps: ['start'] });
      expect(await project.status(later)).toMatchObject({ phase: 'waiting_for_worker', scope: 'later on box' });
      expect((await project.call('job_steer', { job_id: running, message: 'kept' })).state).toBe('sent');
      expect((await project.call('job_list')).jobs[0].job_id).toBe(later);
    } finally {
      process.kill(supervisor, 'SIGCONT');
    }
    sshd.write('workerless');
    expect(await project.settled(running)).toMatchObject({
      status: 'SUCCESS',
      steering: [{ text: 'kept', state: 'answered' }],
    });
    expect((await project.settled(later)).status).toBe('SUCCESS');
  });
});

describe('direct calls', () => {
  test('leave the record of a job, and an exit code is an answer', async () => {
    const { project } = fixture;
    const reply = await (
      await project.connect()
    ).callTool({ name: 'vm_run', arguments: { vm_name: 'box', command: 'echo out; exit 7' } });
    expect([reply.isError, reply.structuredContent]).toEqual([
      undefined,
      expect.objectContaining({ exit_code: 7, stdout: 'out\n' }),
    ]);
    const events = project.events(reply.structuredContent.job_id);
    expect([events[0], events.at(-1)]).toMatchObject([
      { type: 'job.started', actor: 'mcp:test', role: 'direct' },
      { type: 'job.ended' },
    ]);
  });

  test('run one at a time', async () => {
    const command = 'mkdir alone && sleep 0.2 && rmdir alone';
    const results = await Promise.all([1, 2, 3].map(() => fixture.project.call('vm_run', { vm_name: 'box', command })));
    expect(results.map(({ exit_code }) => exit_code)).toEqual([0, 0, 0]);
  });

  test('a slow one returns its job id, and one stuck behind it expires without running', async () => {
    const { project, sshd } = fixture;
    const slow = project.call('vm_run', { vm_name: 'box', command: `touch slow; ${gate('release')}` });
    await until('the holder', async () => (await project.call('vm_info', { vm_name: 'box' })).held_by);
    const stuck = await project.call('vm_run', { vm_name: 'box', command: 'touch stuck' });
    const { status, job_id } = await slow;
    expect([status, stuck.status, project.events(stuck.job_id, 'step.started')]).toEqual(['IN_PROGRESS', 'FAILED', []]);
    sshd.write('release');
    expect((await project.settled(job_id)).status).toBe('SUCCESS');
  });

  test("respect a machine's agents setting, under all of its names", async () => {
    const { project } = fixture;
    expect((await project.call('vm_list')).machines.map(({ name }) => name)).toEqual(['box', 'watched', 'backdoor']);
    expect((await project.call('vm_info', { vm_name: 'watched' })).name).toBe('watched');
    await expect(project.call('vm_info', { vm_name: 'hidden' })).rejects.toThrow(/closed to agents/);
    await expect(project.call('vm_run', { vm_name: 'backdoor', command: 'true' })).rejects.toThrow(
      /read-only for agents/,
    );
    await expect(project.start({ machine: 'watched', steps: ['start'] })).rejects.toThrow(/read-only for agents/);

    const { job_id } = await project.json([
      'run',
      project.write('ask.yaml', { machine: 'watched', steps: [{ confirm: 'Wipe?' }] }),
    ]);
    await expect(project.call('job_control', { job_id, action: 'resume' })).rejects.toThrow(/only a person/);
    expect((await project.status(job_id)).status).toBe('BLOCKED');
  });
});

describe('the tool list', () => {
  test('is small, plain JSON Schema, and comes with instructions that no client cuts', async () => {
    const client = await fixture.project.connect();
    const { tools } = await client.listTools();
    expect(tools.length).toBeLessThanOrEqual(30);
    for (const { inputSchema } of tools)
      expect(inputSchema).toMatchObject({ type: 'object', additionalProperties: false });
    expect(tools.find(({ name }) => name === 'vm_stop')).toMatchObject({
      annotations: { destructiveHint: true },
      inputSchema: { required: ['vm_name'], properties: { force: { type: 'boolean' } } },
    });
    expect(Buffer.byteLength(client.getInstructions())).toBeLessThanOrEqual(2048);
  });

  test('can be narrowed, and a withheld tool is refused', async () => {
    const client = await fixture.project.connect(['--toolsets', 'vm', '--read-only']);
    const { tools } = await client.listTools();
    expect(
      tools.length > 0 && tools.every(({ name, annotations }) => name.startsWith('vm_') && annotations.readOnlyHint),
    ).toBe(true);
    expect(await client.callTool({ name: 'vm_run', arguments: { vm_name: 'box', command: 'true' } })).toMatchObject({
      isError: true,
    });
  });

  test('bad arguments get the nearest spelling', async () => {
    const { project } = fixture;
    await expect(project.call('vm_run', { vm_name: 'box', comand: 'true' })).rejects.toThrow(
      /"command" is missing[^]*Did you mean "command"/,
    );
    await expect(project.call('vm_info', { vm_name: 'bxo' })).rejects.toThrow(/Did you mean "box"/);
    await expect(project.status('../../etc')).rejects.toThrow(/There is no job/);
  });
});
