// What pad.tcl is, for a guest that is too slow for X: the console takes the keys, and the pointer is read raw.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { ensureSystemPackages } from '../../dist/demo/system-packages.js';
import { ensureCached } from '../../dist/host/primitives/cache.js';
import { until } from '../support/project.js';

const [KEY, RELATIVE, ABSOLUTE] = [1, 2, 3];
const BUTTONS = { 0x110: 1, 0x111: 3, 0x112: 2 };
const AXIS_RANGE = 65_536;
const ESCAPE = '\x1b';

/** Console keymaps made from X's tables. console-setup is only unpacked: installed, it would set up the host's own. */
async function keymapOf(layout) {
  const folder = await ensureCached('console-keymaps-1', async (cwd) => {
    await ensureSystemPackages(['kbd', 'xkb-data', 'perl'], console.error);
    await execa('sh', ['-ec', 'apt-get download console-setup; dpkg -x console-setup_*.deb .'], { cwd });
    for (const name of ['us', 'de', 'fr']) {
      const compile = `perl usr/bin/ckbcomp ${name} >map; loadkeys --unicode --bkeymap map`;
      const { stdout } = await execa('sh', ['-ec', compile], { cwd, encoding: 'buffer', stripFinalNewline: false });
      writeFileSync(join(cwd, name), stdout);
    }
  });
  return readFileSync(join(folder, layout), 'base64');
}

export const consolePad = {
  async showPad() {
    // With the Guest Additions' driver, the position comes from its device and the buttons from the PS/2 mouse.
    const record = (name, file) =>
      `sudo sh -c "exec </dev/input/$(grep -l -i '${name}' /sys/class/input/event*/device/name | cut -d/ -f5); : >${file}.open; exec busybox dd bs=2400" >>${file} &`;
    await this.inside(`${record('Explorer', '/tmp/mouse')} ${record('integration', '/tmp/additions')}`);
    await this.inside('until [ -e /tmp/mouse.open ] && [ -e /tmp/additions.open ]; do sleep 1; done');
    const type = 'clear; stty -echo -icanon; echo Pad is ready; cat >>/tmp/typed\n';
    await this.fly({ type, until: { text: 'Pad is ready', region: [0, 0, 96, 16] } });
  },

  async useLayout(layout) {
    if (layout !== (this.layout ?? 'us'))
      await this.inside(`echo ${await keymapOf(layout)} | busybox base64 -d | sudo busybox loadkmap`);
    this.configure({ keyboard: (this.layout = layout) });
  },

  /** Escape and "a" go last. A modifier that is still down turns the "a" into something else. */
  async observe(work) {
    const read = async (file) => Buffer.from(await this.inside(`base64 ${file}`), 'base64');
    await this.inside(': >/tmp/typed; : >/tmp/mouse; : >/tmp/additions');
    await work();
    await this.fly({ keys: 'esc a', settle: '0' });
    const [typed, last] = await until('the pad', async () => {
      const parts = (await read('/tmp/typed')).toString().split(ESCAPE);
      return parts.at(-1) && parts.length > 1 && parts;
    });
    const records = [...recordsOf(await read('/tmp/mouse')), ...recordsOf(await read('/tmp/additions'))];
    return { typed, events: eventsOf(records.sort((a, b) => a.time - b.time)), keysDown: Number(last !== 'a') };
  },
};

/** Each is Linux's `struct input_event`. */
function recordsOf(bytes) {
  return Array.from({ length: Math.floor(bytes.length / 24) }, (_, index) => {
    const record = bytes.subarray(index * 24);
    const time = record.readUInt32LE(0) + record.readUInt32LE(8) / 1e6;
    return { time, type: record.readUInt16LE(16), code: record.readUInt16LE(18), value: record.readInt32LE(20) };
  });
}

/** In the words of pad.tcl, and scaled as X scales them. */
function eventsOf(records) {
  const place = [0, 0];
  const events = [];
  for (const { type, code, value } of records) {
    if (type === ABSOLUTE) place[code] = Math.floor((value * [1024, 768][code]) / AXIS_RANGE);
    // A button comes before the position that was reported with it.
    const push = (words) => events.push({ words });
    if (type === KEY) push(`${value ? 'press' : 'release'} ${BUTTONS[code]}`);
    if (type === RELATIVE && code === 8) push(`press ${value > 0 ? 4 : 5}`);
    if (type === 0) for (const event of events) event.place ??= place.join(' ');
  }
  return events.map(({ words, place: at }) => `${words} ${at}${words.startsWith('press') ? ' 0' : ''}`);
}
