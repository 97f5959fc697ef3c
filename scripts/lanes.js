// What each lane of tests needs on the host. A tool that cannot be had fails the run; nothing is skipped.
import { ensurePracticeVm } from '../dist/demo/practice-vm.js';
import { ensureSystemPackages } from '../dist/demo/system-packages.js';
import { CheckrideError } from '../dist/domain/errors.js';
import { ensureTemporalCli } from '../dist/temporal/cli-program.js';
import { ensureInstaller } from '../test/machines/installer/index.js';
import { ensureWindowsHost } from '../test/windows-host/powershell.js';

const LANES = {
  async default(say) {
    await ensureSystemPackages(
      ['openssh-server', 'openssh-client', 'xvfb', 'xterm', 'xdotool', 'fonts-dejavu-core', 'busybox', 'zsh', 'fish'],
      say,
    );
    await ensureWindowsHost(say);
    await ensurePracticeVm(say);
  },
  slow: (say) => LANES.default(say),
  pilot: (say) => LANES.default(say),
  async inspector(say) {
    await LANES.default(say);
    await ensureSystemPackages(['ffmpeg', 'chromium'], say);
    await LANES.virtualbox(say);
  },
  async unattended(say) {
    await LANES.default(say);
    await ensureSystemPackages(['systemd'], say);
  },
  async dashboard(say) {
    await LANES.default(say);
    await ensureSystemPackages(['ffmpeg', 'chromium'], say);
  },
  async package(say) {
    await ensureSystemPackages(['openssh-server', 'openssh-client', 'git', 'openssl'], say);
    await (await import('../test/package/tools.js')).ensurePackageTools(say);
  },
  async team(say) {
    await ensureSystemPackages(['openssh-server', 'openssh-client'], say);
    await (await import('../test/team/seaweed.js')).ensureSeaweed(say);
    await (await import('../test/team/prometheus.js')).ensurePrometheus(say);
  },
  async fleet(say) {
    await ensureSystemPackages(['openssh-server', 'openssh-client', 'iproute2', 'chromium'], say);
    await ensurePracticeVm(say);
  },
  async chaos(say) {
    await ensureSystemPackages(['openssh-client'], say);
    await ensurePracticeVm(say);
  },
  async real(say) {
    await (await import('../test/real/image.js')).ensureDebianImage(say);
  },
  async soak(say) {
    await ensurePracticeVm(say);
    await LANES.virtualbox(say);
  },
  async mechanic(say) {
    await ensureSystemPackages(['openssh-server', 'openssh-client', 'ovmf', 'swtpm', 'tcpdump'], say);
    await LANES.virtualbox(say);
    await ensureWindowsHost(say);
    await (await import('../test/lab/host-tools.js')).ensureHostTools(say);
    await ensurePracticeVm(say);
    await ensureInstaller(say);
  },
  async winrm(say) {
    await ensureSystemPackages(['openssh-server', 'openssh-client'], say);
    await ensureWindowsHost(say);
  },
  async windows() {
    const missing = ['HOST', 'USER', 'PASSWORD']
      .map((name) => `CHECKRIDE_WINDOWS_${name}`)
      .filter((name) => !process.env[name]);
    if (missing.length > 0)
      throw new CheckrideError('input', `These tests need a real Windows machine. Set ${missing.join(', ')}.`);
  },
  async live(say) {
    if (!process.env.ANTHROPIC_API_KEY)
      throw new CheckrideError('input', 'These tests call the real API, which costs money. Set ANTHROPIC_API_KEY.');
    await LANES.default(say);
  },
  async vagrant(say) {
    const { ensureVagrantLab } = await import('../test/lab/vagrant.js');
    await ensureVagrantLab(say);
  },
  async virtualbox(say) {
    await ensureSystemPackages(['tesseract-ocr', 'tesseract-ocr-eng', 'qemu-utils', 'xorriso'], say);
    const { ensureVirtualBoxLab } = await import('../test/lab/index.js');
    await ensureVirtualBoxLab(say);
    const { ensureBootedGuest } = await import('../test/support/virtualbox.js');
    await ensureBootedGuest();
  },
};

export async function setUp(lane, say) {
  await ensureTemporalCli(process.env, say);
  await LANES[lane](say);
}
