// One real QEMU guest, whose console is painted a colour at each step, so that a video says what it saw and when.
/* global document */
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readStills } from '../../dist/blackbox/video/frame-log.js';
import { findProgram } from '../../dist/host/primitives/programs.js';
import { openGuestSession } from '../support/guest-session.js';
import { unusedPort } from '../support/ports.js';
import { practiceVm } from '../support/practice-vm.js';
import { Project, until } from '../support/project.js';
import { inBrowser } from './browser.js';
import { changesIn, colourOf, coloursOf, paint, probe } from './webm.js';

const HOSTILE = '</samp><script>alert(1)</script><img src="http://127.0.0.1:9/" onerror=alert(2)>';
let project, tools, login, job;

const inBox = (id, path) => join(project.home, 'jobs', id, path);
const untilVideo = (id) =>
  until('the video', () => existsSync(inBox(id, 'video/vm.webm')) && inBox(id, 'video/vm.webm'));
const killWorker = async () => process.kill((await project.up()).worker, 'SIGKILL');
const show = (colour) => project.call('vm_run', { vm_name: 'vm', command: paint(colour) });

async function tool(name, input) {
  const { structuredContent, content } = await tools.callTool({ name, arguments: input });
  if (!structuredContent) throw new Error(content[0].text);
  return { ...structuredContent, images: content.filter(({ type }) => type === 'image') };
}

async function coloursAt(input) {
  const { images } = await tool('vm_extract_frames', input);
  return Promise.all(images.map(({ data }) => colourOf(Buffer.from(data, 'base64'))));
}

const untilFilmed = (input, colour) =>
  until(
    `${colour} on the frame log`,
    async () => (await coloursAt({ ...input, times: new Date().toISOString() }))[0] === colour,
  );

beforeAll(async () => {
  const { disk, key, user } = await practiceVm();
  login = { port: await unusedPort(), user, key };
  project = new Project({ machines: { vm: { qemu: { disk, memory: 256, network: 'isolated' }, ssh: login } } });
  tools = await project.connect(['--toolsets', 'record,evidence']);
});
afterAll(() => project.dispose());

test('a video is whole across a boot, worker kills, a restore and a reboot, with its steps as chapters', async () => {
  // On a busy host the camera skips a quick step, but it always has the pictures that a step takes.
  const seen = (name) => ({ name, wait: { still: '300ms' } });
  const steps = [
    ...[{ start: { wait: false } }, { screenshot: 'firmware' }, 'start', { wait: { text: 'vagrant@practice' } }],
    ...[{ run: paint('red') }, seen('red'), { snapshot: 'red' }],
    { name: 'green; #1 = \\', run: `${paint('green')}; until [ -e go ]; do sleep 0.2; done; ${paint('blue')}` },
    ...[{ confirm: 'Go on?' }, { restore: 'red' }, seen('restored')],
    ...[{ name: 'paint', run: paint('magenta') }, seen('magenta')],
    ...['reboot', { wait: { text: 'vagrant@practice' } }, { run: paint('cyan') }, seen('cyan')],
  ];
  const checks = [{ name: 'says nothing', run: `echo '${HOSTILE}'`, equals: '' }];
  job = await project.start({ machine: 'vm', steps, checks, finally: [{ stop: { force: true } }] });
  await until('the long step', () => project.events(job, 'step.started').length === 8, 300_000);
  const session = await openGuestSession(login);
  await untilFilmed({ job_id: job }, 'green');
  await killWorker();
  await session.run('touch go').finally(() => session.close());
  expect((await project.settled(job)).status).toBe('BLOCKED');
  await untilFilmed({ job_id: job }, 'blue');
  await project.call('job_control', { job_id: job, action: 'resume' });
  await until('the resume', () => project.events(job, 'step.started').length > 10);
  expect((await project.settled(job)).outcome).toContain('1 of 1 check failed');
  // This one dies before it has encoded anything.
  await killWorker();

  const file = await untilVideo(job);
  const [video, colours] = [await probe(file), await coloursOf(file)];
  expect(video).toMatchObject({ codec: 'vp9', width: 1024, height: 768 });
  expect(changesIn(colours)).toEqual(['black', 'red', 'green', 'blue', 'red', 'magenta', 'black', 'cyan', 'black']);
  const stills = readStills(inBox(job, 'video/vm.reel'));
  expect(new Set(stills.map(({ width }) => width).filter(Boolean)).size).toBeGreaterThan(1);

  const started = project.events(job, 'step.started');
  expect(video.chapters.map(({ title }) => title.replace(/^.*?: /, '').trim())).toEqual(
    started.map(({ title }) => title),
  );
  const chapter = (name) => video.chapters.find(({ title }) => title.endsWith(`: ${name}`));
  const named = ['red', 'restored', 'magenta', 'cyan'].map((name) => colours[Math.floor(chapter(name).end * 10) - 2]);
  expect(named).toEqual(['red', 'red', 'magenta', 'cyan']);
  // The long step lasted as long as a dead worker takes to be replaced.
  expect((video.chapters[7].end - video.chapters[7].start) * 1000).toBeLessThan(
    project.events(job, 'step.ended')[7].ms,
  );

  const map = JSON.parse(readFileSync(inBox(job, 'video/vm.json'), 'utf8'));
  expect(map.chapters.map(({ seq, start_ms }) => [seq, start_ms / 1000])).toEqual(
    started.map(({ seq }, index) => [seq, video.chapters[index].start]),
  );
  expect(map.marks).toContainEqual({ ms: map.chapters[7].start_ms, at: started[7].at });
  expect(await tool('job_verify', { job_id: job })).toMatchObject({ ok: true, sealed: true, notes: [] });

  const wanted = { video_times: chapter('cyan').end - 0.1, steps: [6, 'magenta'] };
  expect(await coloursAt({ job_id: job, ...wanted })).toEqual(['cyan', 'red', 'magenta']);
  expect(await coloursAt({ job_id: job, steps: 'paint', when: 'before' })).toEqual(['red']);
}, 400_000);

test("its report opens offline in Chromium, plays in step with the timeline, and shows a guest's text as text", async () => {
  const { path } = await project.json(['report', job, '--out', 'report.html']);
  await inBrowser(path, async (page, mishaps) => {
    expect(await page.locator('h1').innerText()).toMatch(/^Failed/);
    expect(await page.locator('#verdict .actual').innerText()).toBe(HOSTILE);
    const row = page.locator('.step', { has: page.getByRole('heading', { name: 'cyan', exact: true }) });
    await row.locator('.shot').last().click();
    expect(await page.locator('dialog[open]').innerText()).toMatch(/after step 17/i);
    const source = await page.locator('dialog img').getAttribute('src');
    expect(await colourOf(Buffer.from(source.split(',')[1], 'base64'))).toBe('cyan');
    await page.keyboard.press('Escape');
    await row.getByRole('button', { name: 'Play' }).click();
    await page.locator('.step.now', { hasText: 'stop by force' }).waitFor();
    expect(await page.evaluate(() => [...document.images].filter(({ naturalWidth }) => !naturalWidth).length)).toBe(0);
    expect(mishaps).toEqual([]);
  });
});

test('a broken or missing encoder fails no job and holds up none, and the video can be made later', async () => {
  await project.call('vm_snapshot', { vm_name: 'vm', action: 'restore', name: 'red' });
  const without = join(project.folder, 'without');
  mkdirSync(without);
  for (const name of ['qemu-system-x86_64', 'qemu-img'])
    symlinkSync(findProgram(name, process.env), join(without, name));
  const [failing, hanging] = [
    'echo "Unknown encoder" >&2; exit 1',
    `until [ -e ${without}/go ]; do sleep 0.1; done`,
  ].map((script, index) => {
    chmodSync(project.write(`fake${index}/ffmpeg`, `#!/bin/sh\n${script}\n`), 0o755);
    return `${join(project.folder, `fake${index}`)}${delimiter}${process.env.PATH}`;
  });
  project.write('plan.yaml', { machine: 'vm', steps: [{ run: paint('green') }, { wait: { still: '300ms' } }] });
  let last;
  for (const [PATH, reason] of [[hanging], [without, 'ffmpeg was not found'], [failing, 'Unknown encoder']]) {
    const env = { PATH };
    last = await project.json(['run', 'plan.yaml'], { env });
    expect(last).toMatchObject({ status: 'SUCCESS', issues: [] });
    if (!reason) continue;
    const report = await project.json(['report', last.job_id], { env });
    expect(report).toMatchObject({ exitCode: 0, videos: [], notes: [expect.stringContaining(reason)] });
    expect(readFileSync(report.path, 'utf8')).toContain('data:image/webp');
    const { findings } = await project.json(['doctor'], { env });
    expect(findings.find(({ name }) => name === 'ffmpeg')).toMatchObject({
      level: 'warning',
      fix: expect.stringContaining('Install ffmpeg'),
    });
  }
  project.write('without/go', '');
  await until('the encoder to give up', () => readdirSync(join(project.home, 'run/filming')).length === 0);
  const { videos } = await tool('job_report', { job_id: last.job_id });
  expect((await coloursOf(videos[0])).at(-1)).toBe('green');
});

test('a frame log that cannot be written fails no job', async () => {
  const id = await project.start({ machine: 'vm', steps: [{ confirm: 'Go on?' }, { run: paint('blue') }] });
  await project.settled(id);
  await project.cli(['down']);
  rmSync(inBox(id, 'video'), { recursive: true, force: true });
  project.write(join('state/jobs', id, 'video'), 'not a folder');
  await project.call('job_control', { job_id: id, action: 'resume' });
  await until('the end', async () => (await project.status(id)).phase === 'finished');
  expect(await project.status(id)).toMatchObject({ status: 'SUCCESS', issues: [] });
  expect(project.events(id, 'note')).toMatchObject([{ text: expect.stringContaining('recording may have a gap') }]);
});

test('"record: false" films nothing', async () => {
  const { job_id } = await project.fly({ machine: 'vm', record: false, steps: [{ run: paint('red') }] });
  expect(existsSync(inBox(job_id, 'video'))).toBe(false);
  await expect(coloursAt({ job_id, steps: 1 })).rejects.toThrow('record: false');
});

test('record films direct calls, outlives the worker, and stops by itself at its limit', async () => {
  const vm = { vm_name: 'vm' };
  await show('red');
  await expect(tool('record', { ...vm, action: 'stop' })).rejects.toThrow('is not being recorded');
  await expect(tool('record', { ...vm, action: 'start', recorder: 'virtualbox' })).rejects.toThrow(
    'not a VirtualBox VM',
  );
  const { recording_id } = await tool('record', { ...vm, action: 'start' });
  expect(await tool('record', { ...vm, action: 'start' })).toMatchObject({ recording_id, state: 'recording' });
  await untilFilmed(vm, 'red');
  await show('green');
  await untilFilmed(vm, 'green');
  await killWorker();
  await show('blue');
  await untilFilmed(vm, 'blue');
  const stopped = await tool('record', { ...vm, action: 'stop' });
  expect(changesIn(await coloursOf(stopped.path))).toEqual(['red', 'green', 'blue']);
  expect((await probe(stopped.path)).chapters).toHaveLength(2);
  expect(await coloursAt({ recording_id, times: 0, steps: 2, when: 'before' })).toEqual(['red', 'green']);
  expect(await tool('record', { ...vm, action: 'stop' })).toEqual(stopped);

  const short = await tool('record', { ...vm, action: 'start', limit: '1s' });
  const file = join(project.home, 'recordings', short.recording_id, 'recording.json');
  await until('its limit', () => JSON.parse(readFileSync(file, 'utf8')).stopped_at);
});
