// Black boxes written by the product's own writers with no engine, for the tests that must be quick.
// evidence.features.test.js does the same things to the black boxes of real jobs.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { framePath, writeFrame } from '../../dist/blackbox/frames.js';
import { describeOutput, sha256OfRange, writeOutput } from '../../dist/blackbox/output.js';
import { Recorder } from '../../dist/blackbox/recorder.js';
import { writeSpec } from '../../dist/blackbox/spec.js';
import { FrameLogWriter } from '../../dist/blackbox/video/frame-log-writer.js';
import { sha256 } from '../../dist/host/primitives/files.js';
import { encodePng } from '../../dist/machines/screen/picture.js';
import { Session } from '../../dist/operations/session.js';

export const solid = (colour, width = 64, height = 48) => ({
  width,
  height,
  rgb: Buffer.alloc(width * height * 3, Buffer.from(colour)),
});

export function newHome(audience = 'person', more = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'checkride-evidence-'));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  const variables = { CHECKRIDE_HOME: join(cwd, 'state'), PATH: '', ...more };
  const session = new Session({ audience, actor: 'test', cwd, variables });
  session.engine.records.isStoppedOnPurpose = true;
  const call = (operation, input) => operation.invoke(input, { session, deadline: Infinity });
  return { cwd, home: session.home, call, value: async (operation, input) => (await call(operation, input)).value };
}

/** A job of one command and one check, with a frame and a frame log. Without a `status` it has not ended. */
export async function writeJob({ home }, options = {}) {
  const { daysAgo = 0, text = 'hello', agents = 'full', name = 'nightly', spec: more } = options;
  const status = 'status' in options ? options.status : 'SUCCESS';
  vi.setSystemTime(Date.now() - daysAgo * 86_400_000);
  try {
    const stamp = new Date().toISOString().replace(/[-:]/g, '').replace('T', '-').slice(0, 15);
    const id = `${stamp}-${randomBytes(4).toString('hex')}`;
    const folder = home.jobFolder(id);
    const run = { path: '1', title: `run ${text}`, action: { kind: 'run', command: text }, machine: 'vm' };
    const check = { path: 'checks.1', title: 'check it', action: { kind: 'check', name: text }, machine: 'vm' };
    const spec = {
      ...{ v: 1, id, role: 'pilot', project: 'p', actor: 'test', root: id, parent: null, forked_from: null },
      ...{ host: home.hostId, created_at: Date.now(), ...more },
      plan: { name, vars: { text }, steps: [run], checks: [check], finally: [] },
      site: { machines: { vm: { name: 'vm', key: 'key', agents } }, environment: {} },
    };
    const spec_sha256 = writeSpec(folder, spec);
    const recorder = new Recorder(folder, home.hostId);
    const add = (id, type, body) => recorder.append(id, { type, ...body });
    const { schedule, project, actor, role } = spec;
    add('job/started', 'job.started', {
      name,
      scope: `${name} on vm`,
      project,
      actor,
      role,
      steps: 2,
      spec_sha256,
      schedule,
    });

    const frameLog = new FrameLogWriter(join(folder, 'video/vm.reel'));
    await frameLog.add(Date.now() - 1, solid([200, 0, 0]));
    add('1-1/started', 'step.started', { op: '1-1', ...run });
    const command = { op: '1-1', command: '1-1' };
    const end = Buffer.byteLength(text);
    await writeOutput(folder, 'output/1-1.stdout', 0, Buffer.from(text));
    add('1-1/prepared', 'command.prepared', { ...command, boot: 'b' });
    add('1-1/stdout/0', 'command.output', { ...command, channel: 'stdout', start: 0, end, read: end });
    const stdout = await describeOutput(folder, 'output/1-1.stdout', end);
    add('1-1/command', 'command.ended', {
      ...command,
      end: { state: 'exited', code: 0 },
      stdout,
      stderr: { bytes: 0 },
    });
    const png = await encodePng(solid([0, 200, 0]));
    writeFrame(folder, sha256(png), png);
    const frame = { path: framePath(sha256(png)), sha256: sha256(png), frame_id: 'abcdef123456-0-64x48' };
    add('1-1/frame', 'frame', {
      op: '1-1',
      machine: 'vm',
      ...frame,
      width: 64,
      height: 48,
      screen: { width: 64, height: 48 },
    });
    vi.setSystemTime(Date.now() + 1000);
    await frameLog.add(Date.now(), solid([0, 200, 0]));
    const ran = { status: 'ok', summary: 'Exit code 0.', data: { stdout: text } };
    add('1-1/ended', 'step.ended', { op: '1-1', path: '1', title: run.title, ms: 1000, outcome: ran });
    add('message/m', 'steering', { message: 'm', state: 'sent', actor: text, text });
    add('checks.1-1/started', 'step.started', { op: 'checks.1-1', ...check });
    const result = { name: text, passed: status === 'SUCCESS', expected: text, actual: text };
    const outcome = { status: result.passed ? 'ok' : 'failed', summary: text, check: result };
    add('checks.1-1/ended', 'step.ended', { op: 'checks.1-1', path: 'checks.1', title: check.title, ms: 0, outcome });
    await frameLog.close();
    const range = {
      start: 0,
      end: frameLog.size,
      sha256: await sha256OfRange(folder, 'video/vm.reel', 0, frameLog.size),
    };
    add('video/vm.reel/0', 'footage', { machine: 'vm', path: 'video/vm.reel', ...range });
    options.before?.(recorder);
    if (status)
      add('job/ended', 'job.ended', { status, outcome: text, verified: result.passed, heads: recorder.heads });
    await recorder.sync();
    recorder.close();
    return { job_id: id, folder, frame: frame.path, events: join(folder, 'events', `${home.hostId}.jsonl`) };
  } finally {
    vi.useRealTimers();
  }
}

export function editLines(file, edit) {
  const lines = readFileSync(file, 'utf8').split('\n').slice(0, -1);
  edit(lines);
  writeFileSync(file, lines.map((line) => `${line}\n`).join(''));
}

export function flipByte(file, at = -1) {
  const bytes = readFileSync(file);
  bytes[at < 0 ? bytes.length + at : at] ^= 1;
  writeFileSync(file, bytes);
}
