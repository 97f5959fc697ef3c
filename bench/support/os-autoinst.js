// Runs os-autoinst, the engine of openQA, on the practice VM.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { ensureSystemPackages } from '../../dist/demo/system-packages.js';
import { practiceVm } from '../../test/support/practice-vm.js';

// Debian's package does not declare all that it needs.
const PACKAGES = `os-autoinst iproute2 libtime-moment-perl libcpanel-json-xs-perl libfile-chdir-perl libio-stringy-perl
  libjson-validator-perl liblist-moreutils-perl libmojo-ioloop-readwriteprocess-perl libyaml-libyaml-perl`.split(/\s+/);

export const DEFAULTS = { VNC: 18110, REPEATS: 1 };
export const TUNED = {
  ...{ VNC: '18110,key-delay-ms=1', SCREENSHOTINTERVAL: 0.02, NOVIDEO: 1, TYPING_LIMIT: 400, NO_WAIT: 1 },
  ...{ REPEATS: 3, LIMITS: '400,600,800,1200' },
};

/** `needles` maps a name to a screenshot, of which `area` must match. Returns the lines of results.jsonl. */
export async function runOsAutoinst(parent, tuning, { needles, area, payload }) {
  await ensureSystemPackages(PACKAGES, console.error);
  const { disk, key } = await practiceVm();
  const folder = mkdtempSync(join(parent, 'os-autoinst-'));
  const tests = join(folder, 'distri');
  cpSync(join(import.meta.dirname, '../os-autoinst'), tests, { recursive: true });
  mkdirSync(join(tests, 'needles'));
  for (const [name, screenshot] of Object.entries(needles)) {
    const needle = {
      tags: [name],
      area: [{ xpos: area[0], ypos: area[1], width: area[2], height: area[3], type: 'match', match: 99 }],
    };
    cpSync(screenshot, join(tests, 'needles', `${name}.png`));
    writeFileSync(join(tests, 'needles', `${name}.json`), JSON.stringify(needle));
  }
  const variables = {
    ...{
      BACKEND: 'qemu',
      ARCH: 'x86_64',
      QEMU: 'x86_64',
      QEMU_NO_KVM: 1,
      QEMURAM: 512,
      QEMUCPUS: 1,
      QEMUMACHINE: 'q35',
      QEMUPORT: 24100,
    },
    ...{
      CASEDIR: tests,
      DISTRI: 'bench',
      SSH_KEY: key,
      HDD_1: disk,
      HDDMODEL: 'ide-hd',
      CDMODEL: 'ide-cd',
      BOOTFROM: 'c',
    },
    ...{ NICMODEL: 'e1000', NICTYPE_USER_OPTIONS: 'restrict=on,hostfwd=tcp:127.0.0.1:24022-:22' },
    ...{ VIRTIO_CONSOLE: 0, QEMU_VIRTIO_RNG: 0, QEMU_NO_TABLET: 1, QEMU_APPEND: 'device pci-ohci -device usb-tablet' },
    ...tuning,
  };
  writeFileSync(join(folder, 'vars.json'), JSON.stringify(variables));
  writeFileSync(join(folder, 'payload.txt'), payload);
  // It listens on every address, so it gets a network of its own.
  const isolated = [...(process.getuid() === 0 ? [] : ['--map-root-user']), '--net'];
  const command = [...isolated, 'sh', '-c', 'ip link set lo up && exec isotovideo -d'];
  const { all } = await execa('unshare', command, { cwd: folder, all: true, reject: false, timeout: 280_000 });
  try {
    return readFileSync(join(folder, 'results.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  } catch {
    throw new Error(`os-autoinst gave no figures. Its log ends:\n${all.slice(-3000)}`);
  }
}
