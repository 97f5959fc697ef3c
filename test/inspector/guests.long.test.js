// The watchdog's score on real guests. docs/troubleshooting.md states it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { lastClaim } from '../../dist/host/primitives/claims.js';
import { terminate } from '../../dist/host/primitives/processes.js';
import { call, inOrder, startModel } from '../model/server.js';
import { practiceVm } from '../support/practice-vm.js';
import { Project, until } from '../support/project.js';
import { FAULTS, HEALTHY } from './guest-cases.js';

const GUESTS = ['a', 'b'];
const watchdog = { stall: '6s', confirm: '2s' };
const SECRET = 'CANARY77';
const free = [...GUESTS];
let project, model;

// More guests than cores at once would stretch every command past these short thresholds.
vi.setConfig({ maxConcurrency: GUESTS.length, testTimeout: 300_000 });

function configure({ disk, key, user }, agents = 'full') {
  const machine = { qemu: { disk, memory: 192, network: 'isolated' }, ssh: { user, key }, agents };
  const machines = Object.fromEntries(GUESTS.map((name) => [name, structuredClone(machine)]));
  project.write('checkride.yaml', { machines, secrets: { WORD: { env: 'WORD' } }, pilot: { base_url: model.url } });
}

beforeAll(async () => {
  model = await startModel();
  project = new Project(undefined, { ANTHROPIC_API_KEY: model.key, WORD: SECRET });
  configure(await practiceVm());
  const boot = (machine) => project.fly({ machine, steps: ['start', { snapshot: 'booted' }] });
  expect((await Promise.all(GUESTS.map(boot))).map(({ status }) => status)).toEqual(GUESTS.map(() => 'SUCCESS'));
});
afterAll(async () => {
  await project.dispose();
  model.stop();
});

/** Runs `steps` on a free guest, and hands the job to `judge`. The guest's power is cut to end whatever is left. */
async function onGuest(steps, judge) {
  const machine = free.shift();
  const job_id = await project.start({ machine, watchdog, record: false, steps: [{ restore: 'booted' }, ...steps] });
  try {
    await judge(job_id);
  } finally {
    if (project.events(job_id, 'job.ended').length === 0) await killQemuOf(job_id);
    await project.call('job_control', { job_id, action: 'cancel' });
    free.push(machine);
  }
}

function killQemuOf(job) {
  const [{ key }] = Object.values(JSON.parse(readFileSync(join(project.home, 'jobs', job, 'job.json'))).site.machines);
  return terminate(lastClaim(join(project.home, 'machines', key, 'runs')).process, 0);
}

describe('on guests made from the practice disk', () => {
  test.concurrent.for(FAULTS)('%s is named %s', ([, cause, status, steps, { killsQemu, pilot } = {}], { expect }) => {
    if (pilot) model.expect(steps[0].pilot, pilot);
    return onGuest(steps, async (job_id) => {
      if (killsQemu) await project.untilOutput(job_id, '2-1', 'kill me').then(() => killQemuOf(job_id));
      // On a slow host a guest that reboots may block its job for a while before the step fails.
      const hasEnded = () => project.events(job_id, 'job.ended').length > 0;
      await (status === 'FAILED' ? until('the end', hasEnded, 170_000) : project.settled(job_id));
      const inspection = await project.call('job_inspect', { job_id, size: 'transcript' });
      expect(inspection, inspection.finding).toMatchObject({ status, cause, issues: [{ cause }] });
      if (pilot)
        expect(project.events(job_id, 'pilot.turn').length / (cause === 'loop' ? 1 : 2)).toBeLessThanOrEqual(10);
    });
  });

  test.concurrent.for(HEALTHY)('%s raises no alarm', ([, steps], { expect }) =>
    onGuest(steps, async (job_id) => {
      const { status, outcome } = await project.settled(job_id);
      expect([status, project.events(job_id, 'watchdog.alarm')], outcome).toEqual(['SUCCESS', []]);
    }),
  );

  test('the inspector reads a live screen and a dead job’s, with no secret, and shows a model the frames', async () => {
    const show = String.raw`printf '\033[2J\033[5;11HInstall failed\033[7;1HKey %s' {{secrets.WORD}} > /dev/tty1`;
    const steps = [
      { restore: 'booted' },
      { run: show },
      { wait: { text: 'Install failed' } },
      { screenshot: 'end' },
      { confirm: 'Seen?' },
    ];
    const { job_id } = await project.fly({ machine: 'a', steps });
    const look = (more) => project.call('job_inspect', { job_id, size: 'screenshot', ...more });
    const seen = { text: 'Install failed', x: 80, y: 64 };
    const live = await (
      await project.connect()
    ).callTool({ name: 'job_inspect', arguments: { job_id, size: 'screenshot' } });
    expect(live.structuredContent.screen).toMatchObject({
      live: true,
      text: expect.arrayContaining([expect.objectContaining(seen)]),
    });
    expect([live.content[1].type, JSON.stringify(live.structuredContent).includes(SECRET)]).toEqual(['image', false]);
    await project.call('job_control', { job_id, action: 'resume' });
    await until('the end', () => project.events(job_id, 'job.ended').length > 0);

    const [{ seq, path }] = project.events(job_id, 'frame');
    const replies = inOrder(
      [call('view_frame', { event: seq })],
      [call('answer', { text: 'A failure.', events: [seq] })],
    );
    const requests = model.expect('What was shown?', replies);
    const { answer } = await look({ question: 'What was shown?' });
    expect([answer.citations, requests.map(({ images }) => images.length), model.violations]).toMatchObject([
      [{ event: seq, frame: join(project.home, 'jobs', job_id, path) }],
      [1, 1],
      [],
    ]);

    const wiped = { finally: [{ run: String.raw`printf '\033[2J' > /dev/tty1` }, { wait: '1s' }] };
    const failed = await project.fly({ machine: 'a', steps: [...steps.slice(0, 3), { run: 'false' }], ...wiped });
    const unrecorded = await project.fly({ machine: 'a', steps: steps.slice(0, 4), record: false });
    await project.cli(['down']);
    for (const job of [failed, unrecorded])
      expect((await look({ job_id: job.job_id })).screen.text).toContainEqual(expect.objectContaining(seen));
    const dead = await look();
    expect(dead.screen).toMatchObject({ live: false, text: live.structuredContent.screen.text });
    const unmaskable = await project.json(['inspect', job_id, '--size', 'screenshot'], { env: { WORD: undefined } });
    expect(unmaskable).toMatchObject({ screen: { text: [] }, note: expect.stringContaining('the secret WORD') });
    configure(await practiceVm(), 'off');
    await expect(look()).rejects.toThrow('agents: off');
  });
});
