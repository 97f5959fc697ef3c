// What each lane of tests needs on the host. A tool that cannot be had fails the run; nothing is skipped.
import { ensurePracticeVm } from '../dist/demo/practice-vm.js';
import { ensureSystemPackages } from '../dist/demo/system-packages.js';
import { ensureTemporalCli } from '../dist/temporal/cli-program.js';

const LANES = {
  async default(say) {
    await ensureSystemPackages(['openssh-server', 'openssh-client'], say);
    await ensurePracticeVm(say);
  },
  async virtualbox(say) {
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
