// Seeing and driving a QEMU guest, against os-autoinst on the same image and against QEMU's own screenshot.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { QmpClient } from '../dist/machines/providers/qemu/qmp.js';
import { connectAnywhere } from '../dist/machines/providers/qemu/unix-socket.js';
import { qemuScreen } from '../test/screen/guests.js';
import { DEFAULTS, runOsAutoinst, TUNED } from './support/os-autoinst.js';
import { ratioRow, timed } from './support/rows.js';
import { PAYLOAD, prepare, timeOurTyping, timeScreenshots } from './support/screen.js';

const FACTORS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11];
const AREA = [0, 0, 40, 16];
const command = (factor) => `clear;echo $((${factor}*1379))\n`;

export default async function screenBench() {
  const screen = await qemuScreen();
  try {
    await screen.fly({ wait: { text: 'vagrant@practice' } });
    const work = { ...(await photograph(screen)), area: AREA, payload: PAYLOAD };
    const ours = { image: [], text: [], typing: [] };
    const takeTurn = async () => {
      ours.image.push(await rounds(screen, (factor) => ({ image: work.references[factor], region: AREA })));
      ours.text.push(await rounds(screen, (factor) => ({ text: String(factor * 1379) })));
      ours.typing.push(await timeOurTyping(screen));
    };
    const peer = [];
    for (const tuning of [DEFAULTS, TUNED]) {
      await takeTurn();
      await takeTurn();
      await prepare(screen, { type: 'clear\n' });
      peer.push(await runOsAutoinst(screen.project.folder, tuning, work));
    }
    await takeTurn();
    const [plain, tuned] = peer.map((lines) => lines.filter(({ what }) => what === 'rounds').map(({ ms }) => ms));
    const [best] = peer[1].filter(({ exact }) => exact).sort((a, b) => a.ms - b.ms);
    return [
      ratioRow('Typing 600 characters, against the fastest exact run of os-autoinst', ours.typing, [best.ms], {
        fasterBy: 1,
      }),
      ratioRow('Ten rounds by image, against os-autoinst at its defaults', ours.image, plain, { fasterBy: 5 }),
      ratioRow('Ten rounds by image, against os-autoinst tuned', ours.image, tuned, { fasterBy: 1.3 }),
      ratioRow('Ten rounds by text, against os-autoinst tuned', ours.text, tuned, { fasterBy: 1.3 }),
      await screenshots(screen),
    ];
  } finally {
    await screen.close();
  }
}

/** Both tools look for the same pixels. */
async function photograph(screen) {
  const [needles, references] = [{}, {}];
  for (const factor of FACTORS) {
    await screen.fly({ type: command(factor), until: String(factor * 1379), settle: '100ms' });
    needles[`n${factor}`] = (await screen.call('vm_screenshot')).saved_to;
    references[factor] = (await screen.call('vm_screenshot', { region: AREA })).saved_to;
  }
  return { needles, references };
}

/** From the call of `job_start` until `job_status` says SUCCESS. */
async function rounds(screen, sightOf) {
  await prepare(screen, { type: 'clear\n' });
  return timed(() => screen.fly(...FACTORS.map((factor) => ({ type: command(factor), until: sightOf(factor) }))));
}

async function screenshots(screen) {
  const machines = join(screen.project.home, 'machines');
  const qmp = new QmpClient(() => connectAnywhere(join(machines, readdirSync(machines)[0], 'qmp.sock')), 'vm');
  const [ours] = await timeScreenshots(screen, []);
  // QEMU serves one client at a time, so the raw calls cannot take turns with the worker's.
  await qmp.call('query-status');
  const raw = [];
  while (raw.length < ours.length)
    raw.push(await timed(() => qmp.call('screendump', { filename: 'raw.png', format: 'png' })));
  qmp.close();
  return ratioRow('`vm_screenshot` through an MCP client, against a PNG `screendump` on open QMP', ours, raw, {
    atMost: 1.3,
  });
}
