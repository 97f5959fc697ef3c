// The virtual hardware. Files are named relative to the machine's folder, where QEMU runs.
import type { QemuSpec } from '../../../domain/machine.js';
import { LOOPBACK } from '../../../host/ports.js';
import type { Accelerator } from './accelerator.js';
import { OVERLAY } from './overlay.js';

export const QMP_SOCKET = 'qmp.sock';
export const SERIAL_LOG = 'serial.log';
export const FIRMWARE_LOG = 'firmware.log';
export const SSH_PORT = 22;

/** What must be the same when a snapshot's memory is loaded as when it was saved. */
export interface Hardware {
  /** `pc`, or one version of it. */
  board: string;
  memory: number;
  cpus: number;
  accelerator: Accelerator;
}

export function qemuArguments(spec: QemuSpec, hardware: Hardware, sshPort: number, snapshotTag?: string): string[] {
  const forwards = [{ host: sshPort, guest: SSH_PORT }, ...spec.forwards].map(
    ({ host, guest }) => `hostfwd=tcp:${LOOPBACK}:${host}-:${guest}`,
  );
  return [
    ['-nodefaults', '-no-user-config', '-display', 'none'],
    ['-machine', hardware.board, '-accel', hardware.accelerator],
    ['-cpu', hardware.accelerator === 'tcg' ? EMULATED_CPU : 'host'],
    ['-m', String(hardware.memory), '-smp', `${hardware.cpus},sockets=1`],
    ['-drive', `id=disk,if=none,format=qcow2,file=${OVERLAY}`],
    ['-device', 'ahci,id=sata', '-device', 'ide-hd,drive=disk,bus=sata.0,bootindex=0'],
    ['-netdev', ['user', 'id=net', `restrict=${spec.network === 'isolated' ? 'on' : 'off'}`, ...forwards].join(',')],
    // With no boot ROM, which is slow to start and comes in a package of its own.
    ['-device', 'e1000,netdev=net,romfile='],
    ['-device', 'VGA', '-device', 'pci-ohci', '-device', 'usb-tablet'],
    ['-chardev', `file,id=serial,path=${SERIAL_LOG},append=on`, '-serial', 'chardev:serial'],
    ['-chardev', `file,id=firmware,path=${FIRMWARE_LOG},append=on`],
    ['-device', 'isa-debugcon,iobase=0x402,chardev=firmware'],
    ['-qmp', `unix:${QMP_SOCKET},server=on,wait=off`],
    snapshotTag === undefined ? [] : ['-loadvm', snapshotTag],
  ].flat();
}

/** The x86-64-v2 level, which current Windows and Red Hat systems demand. Wider vectors are slow to emulate. */
const EMULATED_CPU = 'qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand';
