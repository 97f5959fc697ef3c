import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { Readable, Writable } from 'node:stream';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { GuestControlTransport } from '../../dist/machines/providers/virtualbox/guestcontrol.js';
import { clicksOnThePixel, survivesAKill, typesAtConsole, typesInLayout } from './contract.js';
import { mixedText, virtualBoxScreen } from './guests.js';

let screen;
beforeAll(async () => (screen = await virtualBoxScreen()));
afterAll(() => screen?.close());

describe('at the console', () => {
  typesAtConsole(() => screen, { busy: false });

  it('falls back to VBoxManage for keys and frames, and says what the mouse lacks', async () => {
    const env = { CHECKRIDE_VBOX_PYTHON: '/no/such/python' };
    const text = mixedText(96);
    const steps = [
      { type: 'clear; head -1 >slow; echo $((6*7))\n' },
      { type: text, until: '42' },
      { click: { x: 1, y: 1 } },
    ];
    screen.project.write('slow.yaml', { machine: 'vm', steps });
    const { outcome } = await screen.project.json(['run', 'slow.yaml'], { env });
    expect(outcome).toMatch(/step 3.*no mouse command/is);
    expect(await screen.inside('cat slow')).toBe(text.trim());
    screen.project.write('secret.yaml', { machine: 'vm', steps: [{ type: '{{secrets.LICENCE}}' }] });
    expect((await screen.project.json(['run', 'secret.yaml'], { env })).outcome).toContain('A secret is not typed');
    const { findings } = await screen.project.json(['doctor'], { env });
    expect(findings).toContainEqual(expect.objectContaining({ name: 'virtualbox api', level: 'warning' }));
  });

  it('reads the serial port, and reports the run level of the Guest Additions', async () => {
    await screen.inside('echo over the wire | sudo tee /dev/ttyS0');
    expect(await screen.call('vm_wait', { serial: 'over the wire' })).toMatchObject({ status: 'SUCCESS' });
    expect((await screen.call('vm_info')).details).toMatchObject({ guest_additions_run_level: 2 });
    await expect(screen.call('vm_screenshot', { display: 1 })).rejects.toThrow('has no display 1');
  });
});

describe('guestcontrol', () => {
  async function exec(password, script) {
    const { uuid, user, variables: environment } = screen.virtualBox;
    const transport = new GuestControlTransport({ machine: 'vm', uuid, user, password, environment });
    const chunks = [];
    const output = new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) });
    const exchange = { input: Readable.from([script]), output, signal: AbortSignal.timeout(170_000) };
    return { ...(await transport.exec('sh -s', exchange)), stdout: Buffer.concat(chunks).toString('latin1') };
  }

  it('carries input, bytes and an exit code that VBoxManage would turn into 126', async () => {
    const result = await exec(screen.virtualBox.password, `pwd; printf '\\0\\377\\r\\n'; echo oh >&2; exit 200`);
    expect(result).toEqual({ code: 200, stdout: '/home/vagrant\n\0\xff\r\n', stderr: 'oh\n' });
    expect(readdirSync(tmpdir()).filter((name) => name.startsWith(`checkride-scratch-${process.pid}-`))).toEqual([]);
  });

  it('tells a wrong password from a guest that is not ready', async () => {
    await expect(exec('wrong', 'true')).rejects.toMatchObject({
      kind: 'machine',
      message: expect.stringContaining('refused the login'),
    });
  });
});

describe('with the pad', () => {
  beforeAll(() => screen.showPad());
  clicksOnThePixel(() => screen);
  typesInLayout(() => screen, 'de', 300);
  survivesAKill(() => screen);
});

it('sees the VM again after a restore, refuses the frame from before, and reads the serial log once it is off', async () => {
  const { frame_id } = await screen.call('vm_screenshot');
  await screen.fly({ snapshot: 'pad' }, { restore: 'pad' }, { wait: { text: 'Pad is ready' } });
  expect((await screen.call('vm_mouse_click', { x: 1, y: 1, frame_id })).outcome).toContain(
    'restored or rebooted since',
  );
  await screen.fly({ stop: { force: true } });
  await expect(screen.call('vm_screenshot')).rejects.toThrow('is off');
  expect(await screen.project.json(['call', 'guest_serial', '{"vm_name":"vm"}'])).toMatchObject({
    path: screen.virtualBox.serialLog,
  });
});

it('names the fix for a VM with no absolute pointer', async () => {
  const { createVm, manage } = screen.virtualBox;
  const { uuid } = await createVm('plain');
  await manage('modifyvm', uuid, '--mouse', 'ps2');
  const { issues } = await screen.project.fly({
    machine: uuid,
    steps: ['start', { click: { x: 5, y: 5 }, timeout: '1m' }],
  });
  expect(issues.join()).toMatch(/no absolute pointer.*--mouse usbtablet/);
});
