// What a failed VBoxManage call means. Symbolic codes and the quoted source text are never translated.
import { CheckrideError } from '../../../domain/errors.js';
import { clip } from '../../../domain/text/format.js';

const KERNEL_DRIVER = /VERR_VM_DRIVER_|VERR_SUP_DRIVERLESS|\(rc=-1908\)|\bvboxdrv\b/;
const HOST_FAULTS: [RegExp, string][] = [
  [
    /VERR_VMX_IN_VMX_ROOT_MODE|VERR_SVM_IN_USE|VERR_SVM_HOST_SVME_NOT_ENABLED/,
    'KVM holds the processor. Stop its VMs and run `sudo modprobe -r kvm_intel kvm_amd`.',
  ],
  [
    /VERR_VMX_NO_VMX|VERR_SVM_NO_SVM|VERR_SVM_DISABLED|VERR_VMX_MSR_(ALL_)?VMX_DISABLED|VERR_NEM_NOT_AVAILABLE/,
    "Turn on hardware virtualisation (VT-x or AMD-V) in the host's firmware, or use the QEMU driver.",
  ],
  [
    KERNEL_DRIVER,
    "Load VirtualBox's kernel driver with `sudo modprobe vboxdrv`, or build it with `sudo /sbin/vboxconfig`.",
  ],
];

/** The VM is locked or between two states, or the service is on its way in or out. */
const PASSING = [
  /"(LockMachine|LaunchVMProcess)\(/,
  /\b(VBOX_E_INVALID_VM_STATE|VBOX_E_INVALID_SESSION_STATE|E_ACCESSDENIED|NS_ERROR_ABORT|NS_ERROR_CALL_FAILED) \(0x/,
  /\b(CO_E_SERVER_EXEC_FAILURE|RPC_S_SERVER_UNAVAILABLE|NS_ERROR_FACTORY_NOT_REGISTERED)\b/,
];

interface Output {
  stdout: string;
  stderr: string;
  /** Completes "VBoxManage …". */
  ending?: string;
}

export class VBoxManageError extends CheckrideError {
  /** None of the causes that are known here, such as a crash. */
  readonly isUnexplained: boolean;
  readonly isPassing: boolean;
  readonly isVmUnknown: boolean;

  /** `doing` completes "VirtualBox could not …". */
  constructor(doing: string, { stdout, stderr, ending = 'failed' }: Output) {
    // Without its driver a VM's process dies with no code, and the only clue is the launcher's warning.
    const isDriverMissing = /^WARNING:.*\bvboxdrv\b/m.test(stdout) && /NS_ERROR_FAILURE.*\bIMachine\b/.test(stderr);
    const fix = HOST_FAULTS.find(([sign]) => sign.test(stderr) || (isDriverMissing && sign === KERNEL_DRIVER))?.[1];
    const isVmUnknown = /VBOX_E_OBJECT_NOT_FOUND \(0x[^]*"FindMachine\(/.test(stderr);
    const isPassing = !fix && !isVmUnknown && PASSING.some((sign) => sign.test(stderr));
    const advice =
      fix ??
      (isVmUnknown
        ? 'It is no longer registered. Check `VBoxManage list vms` and VBOX_USER_HOME.'
        : isPassing
          ? 'Close any program that is changing the VM, then try again.'
          : "The VM's Logs/VBox.log may say more.");
    const gist = gistOf(stderr || stdout) || `VBoxManage ${ending}, and gave no reason.`;
    super(fix ? 'host' : 'machine', `VirtualBox could not ${doing}: ${gist}\n${advice}`);
    this.isUnexplained =
      !fix && !isVmUnknown && !isPassing && !/\bVBOX_E_\w+ \(0x|is not currently running/.test(stderr);
    this.isPassing = isPassing;
    this.isVmUnknown = isVmUnknown;
  }
}

/** VBoxManage can report an error and still exit 0. */
export function reportsError(stderr: string): boolean {
  return /^VBoxManage(\.exe)?: error: /im.test(stderr);
}

function gistOf(output: string): string {
  const lines = output
    .split(/\r?\n/)
    .map((line) => line.replace(/^(\d+%\.*)+|^VBoxManage(\.exe)?: error: /i, '').trim())
    .filter((line) => line !== '' && !/\w\.cpp\b/.test(line));
  return clip(lines.join(' '), 1000);
}
