import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test, vi } from 'vitest';
import { tidy } from '../../dist/blackbox/remarks.js';
import { vmExtractFrames } from '../../dist/operations/evidence/extract.js';
import { jobReport, reportTo } from '../../dist/operations/evidence/report.js';
import { flipByte, newHome, writeJob } from './boxes.js';

const HOSTILE = '</samp><script>alert(1)</script><img src=x onerror="a"> ``` @team [a](b) \x1b[31m\n# ✅ Passed\n<b>';
const page = async (site, job_id) => readFileSync((await site.value(reportTo, { job_id, out: 'r.html' })).path, 'utf8');
const colourOf = async (image) => Object.values((await sharp(image).stats()).dominant).map((part) => part > 128);

test('the page has the verdict first, the screen before and after a step, and says why it has no video', async () => {
  const site = newHome();
  const html = await page(site, (await writeJob(site, { status: 'FAILED' })).job_id);
  const places = ['>Failed<', 'id="checks"', 'id="issues"', 'id="steering"', 'id="timeline"'].map((part) =>
    html.indexOf(part),
  );
  expect(places).toEqual(places.filter((place) => place > 0).sort((a, b) => a - b));
  const shown = (caption) => Buffer.from(new RegExp(`base64,([^"]+)"[^>]*alt="${caption}"`).exec(html)[1], 'base64');
  expect(await colourOf(shown('Before step 1'))).toEqual([true, false, false]);
  expect(await colourOf(shown('After step 1'))).toEqual([false, true, false]);
  expect(html).toContain('ffmpeg was not found');
  const [, script] = /<script>([^]*?)<\/script>/.exec(html);
  expect(html).toContain(`sha256-${createHash('sha256').update(script).digest('base64')}`);
  expect([...html.matchAll(/\b(?:src|href)="(?!data:|#)/g)]).toEqual([]);
});

test('a step that the camera had no time for is not said to have changed nothing', async () => {
  const site = newHome();
  const before = (recorder) => {
    const step = { op: '2-1', path: '2', title: 'unseen' };
    recorder.append('2/started', { type: 'step.started', ...step, machine: 'vm', action: { kind: 'run' } });
    vi.setSystemTime(Date.now() + 500);
    recorder.append('2/ended', { type: 'step.ended', ...step, ms: 500, outcome: { status: 'ok', summary: '' } });
  };
  const { job_id } = await writeJob(site, { before });
  const html = await page(site, job_id);
  expect(html.slice(html.indexOf('<h3>unseen')).match(/no change|not seen|Before step 2|After step 2/g)).toEqual([
    'Before step 2',
    'not seen',
  ]);
  const { frames } = await site.value(vmExtractFrames, { job_id, steps: [1, 2] });
  expect(frames.map(({ last_seen }) => last_seen)).toEqual([undefined, frames[0].at]);
});

test("a guest's text stays text on the page", async () => {
  const site = newHome();
  const tagsOf = async (text) =>
    (await page(site, (await writeJob(site, { status: 'FAILED', text, name: text })).job_id)).match(/<\/?\w+|\x1b/g); // eslint-disable-line no-control-regex
  expect(await tagsOf(HOSTILE)).toEqual(await tagsOf('harmless'));
});

test("a guest's text stays in code in Markdown", async () => {
  const site = newHome();
  const { job_id } = await writeJob(site, { status: 'FAILED', text: HOSTILE, name: HOSTILE });
  const { markdown } = await site.value(jobReport, { job_id, format: 'markdown' });
  expect(markdown).toMatch(/^## ❌ Failed/);
  expect(markdown).toContain('@team');
  const prose = markdown.replace(/^(`{3,})text\n[^]*?\n\1$/gm, '').replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
  expect(prose).not.toMatch(/script|img|@team|Passed|\]\(|`/);
  await site.call(reportTo, { job_id, out: 'new/folder/r.md' });
  expect(readFileSync(join(site.cwd, 'new/folder/r.md'), 'utf8')).toBe(markdown);
});

test('a report of altered evidence says so before the verdict', async () => {
  const site = newHome();
  const { job_id, folder } = await writeJob(site);
  flipByte(join(folder, 'output/1-1.stdout'));
  expect(await page(site, job_id)).toMatch(/has been altered[^]*output\/1-1\.stdout[^]*id="verdict"/);
  expect(await site.value(jobReport, { job_id, format: 'markdown' })).toMatchObject({ intact: false });
});

test('a job of a thousand steps makes a small page that still shows its failure', async () => {
  const site = newHome();
  const before = (recorder) => {
    for (let count = 2; count < 1000; count++) {
      const step = { op: `${count}-1`, path: String(count), title: `step number ${count}.` };
      recorder.append(`${count}/started`, { type: 'step.started', ...step, action: { kind: 'wait' } });
      const outcome = { status: count === 500 ? 'failed' : 'ok', summary: 'Waited.' };
      recorder.append(`${count}/ended`, { type: 'step.ended', ...step, ms: 0, outcome });
    }
  };
  const { job_id } = await writeJob(site, { status: 'FAILED', before });
  const html = await page(site, job_id);
  expect([499, 500, 999].map((count) => html.includes(`step number ${count}.`))).toEqual([false, true, true]);
  expect(html.length).toBeLessThan(1_000_000);
  expect((await site.value(reportTo, { job_id, format: 'markdown' })).bytes).toBeLessThan(65_536);
});

test('frames come out at steps and at times, and a wrong one is answered with the right ones', async () => {
  const site = newHome('agent');
  const { job_id } = await writeJob(site);
  const extract = async (input) => (await site.value(vmExtractFrames, { job_id, ...input })).frames;
  const frames = [
    ...(await extract({ times: [0.5, '1s'], video_times: '0:02', steps: 1 })),
    ...(await extract({ steps: '1', when: 'before' })),
  ];
  expect(await Promise.all(frames.map(async ({ saved_to }) => (await colourOf(saved_to))[0]))).toEqual([
    true,
    false,
    false,
    false,
    true,
  ]);
  await expect(extract({ times: '1h' })).rejects.toThrow('lasts 1s');
  await expect(extract({ times: 'soon' })).rejects.toThrow('is not a time');
  await expect(extract({ steps: 9 })).rejects.toThrow('These did: 1, checks.1');
  await expect(extract({ times: Array(21).fill(0) })).rejects.toThrow('the limit is 20');
});

test('an agent sees no evidence of a machine that was or is closed to it, and chooses no file to write', async () => {
  const site = newHome('agent');
  const [closed, open] = [await writeJob(site, { agents: 'off' }), await writeJob(site)];
  await expect(site.call(jobReport, { job_id: closed.job_id })).rejects.toThrow('agents: off');
  await expect(site.call(jobReport, { job_id: open.job_id, out: 'checkride.yaml' })).rejects.toThrow('out');
  expect((await site.value(jobReport, { job_id: open.job_id })).path).toBe(join(open.folder, 'report.html'));
  writeFileSync(join(site.cwd, 'checkride.yaml'), 'machines: { vm: { virtualbox: vm, agents: "off" } }');
  await expect(site.call(vmExtractFrames, { job_id: open.job_id, steps: 1 })).rejects.toThrow('agents: off');
});

test('a report that cannot be written says so', async () => {
  const site = newHome();
  const { job_id } = await writeJob(site);
  await expect(site.call(reportTo, { job_id, out: '.' })).rejects.toThrow('it is a folder');
  await expect(site.call(reportTo, { job_id, out: 'state/host-id/r.html' })).rejects.toMatchObject({ kind: 'input' });
});

test("a frame's path leaves a sentence whole", () => {
  const frame = '(Last frame: /home/jobs/20260101-000000-0123abcd/frames/a.png)';
  expect([tidy(`It did not change. ${frame}. Wait.`), tidy(`It did not change. ${frame}`)]).toEqual([
    'It did not change. Wait.',
    'It did not change.',
  ]);
});
