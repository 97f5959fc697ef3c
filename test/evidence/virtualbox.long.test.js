// Recording on real VirtualBox, whose restore ends the VM's process and starts another.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sleep } from '../../dist/host/primitives/waiting.js';
import { Project, until } from '../support/project.js';
import { virtualBoxGuest } from '../support/virtualbox.js';
import { changesIn, colourOf, coloursOf, probe } from './webm.js';

const vm = { vm_name: 'vm' };
let guest, project, tools;

const paint = (code) => ({ type: `printf '\\033[${code}m\\033[2J'\n`, settle: '0' });
const tool = async (name, input) => {
  const { structuredContent, content } = await tools.callTool({ name, arguments: input });
  return structuredContent ?? { error: content[0].text };
};
const settingsOf = async () => {
  const values = await guest.infoOf(guest.uuid);
  return [...values].filter(([name]) => name.startsWith('rec'));
};
const untilShown = (colour, source = vm) =>
  until(`a ${colour} screen`, async () => {
    await sleep(300);
    const [frame] = (await tool('vm_extract_frames', { ...source, times: new Date().toISOString() })).frames ?? [];
    return frame?.saved_to && (await colourOf(frame.saved_to)) === colour && frame.at;
  });

beforeAll(async () => {
  guest = await virtualBoxGuest();
  project = new Project({ machines: { vm: { virtualbox: guest.uuid, disposable: true } } }, guest.variables);
  tools = await project.connect(['--toolsets', 'record']);
});
afterAll(async () => {
  await project.dispose();
  await guest.cleanUp();
});

test("a job's video is whole across a worker kill and a restore", async () => {
  const hold = { confirm: 'Go on?' };
  const steps = [paint(41), hold, { snapshot: 'red' }, paint(42), hold, { restore: 'red' }, hold];
  const job_id = await project.start({ machine: 'vm', steps });
  for (const [index, colour] of ['red', 'green', 'red'].entries()) {
    const { question_id } = await until(
      'the question',
      () => project.events(job_id, 'job.phase').filter(({ blocked_by }) => blocked_by)[index],
    );
    await untilShown(colour, { job_id });
    if (colour === 'green') process.kill((await project.up()).worker, 'SIGKILL');
    await project.call('job_control', { job_id, action: 'resume', question_id });
  }
  const file = join(project.home, 'jobs', job_id, 'video/vm.webm');
  await until('the video', () => existsSync(file));
  expect(await project.status(job_id)).toMatchObject({ status: 'SUCCESS' });
  expect(changesIn((await coloursOf(file)).filter((colour) => colour !== 'black'))).toEqual(['red', 'green', 'red']);
  expect(await project.json(['verify', job_id])).toMatchObject({ ok: true, notes: [] });
});

test("VirtualBox's own recorder gives a video and frames, and its settings are put back", async () => {
  await guest.manage('controlvm', guest.uuid, 'recording', 'videores', '640', '480');
  const before = await settingsOf();
  expect(await tool('record', { ...vm, action: 'start', recorder: 'virtualbox' })).toMatchObject({
    state: 'recording',
  });
  const red = await untilShown('red');
  await project.fly({ machine: 'vm', steps: [{ wait: '1s' }, paint(44)] });
  await untilShown('blue');
  await project.fly({ machine: 'vm', steps: [{ wait: '1s' }] });
  const { path, problem, stopped_at } = await tool('record', { ...vm, action: 'stop' });
  expect({ path, problem }).toEqual({ path: expect.stringMatching(/virtualbox-screen0\.webm$/), problem: undefined });
  expect(await probe(path)).toMatchObject({ codec: 'vp8', width: 1024, height: 768 });
  const { frames } = await tool('vm_extract_frames', { ...vm, times: [red, stopped_at] });
  expect(await Promise.all(frames.map(({ saved_to }) => colourOf(saved_to)))).toEqual(['red', 'blue']);
  expect(await settingsOf()).toEqual(before);
});

test("when VirtualBox's file is broken and the VM is off, stop still gives a video and clears the setting", async () => {
  const before = await settingsOf();
  const { recording_id, error } = await tool('record', { ...vm, action: 'start', recorder: 'virtualbox' });
  expect(error).toBeUndefined();
  await untilShown('blue');
  await project.call('vm_stop', { ...vm, force: true });
  project.write(`state/recordings/${recording_id}/virtualbox-screen0.webm`, 'broken');
  const { path, problem } = await tool('record', { ...vm, action: 'stop' });
  expect(problem).toContain('could not be read');
  expect(await coloursOf(path)).toContain('blue');
  expect(await settingsOf()).toEqual(before);
});
