// The virtual hardware. Files are named relative to the machine's folder, where QEMU runs.
import type { QemuSpec } from '../../../domain/providers/specs.js';
import type { SharedFolder } from '../../../domain/machine/equipment.js';
import { LOOPBACK } from '../../../host/primitives/ports.js';
import { SSH_PORT } from '../login-address.js';
import type { Accelerator } from './accelerator.js';
import { monitorArguments } from './loopback.js';
import { socketOf, type Card, type Ports } from './networks.js';
import { OVERLAY } from './overlay.js';
import { TPM_SOCKET } from './tpm.js';
import { UEFI_VARIABLES } from './uefi.js';

export const QMP_SOCKET = 'qmp.sock';
export const VNC_SOCKET = 'vnc.sock';
export const SERIAL_LOG = 'serial.log';
export const FIRMWARE_LOG = 'firmware.log';
export const AUDIO_BACKEND = 'audio';

/** What must be the same when a snapshot's memory is loaded as when it was saved. */
export interface Hardware {
  /** `pc`, or one version of it. */
  board: string;
  memory: number;
  cpus: number;
  accelerator: Accelerator;
  /** The path of the firmware's code. Absent for BIOS. */
  uefi?: string;
  tpm?: boolean;
  /** What is in each optical drive. */
  media?: (string | null)[];
  cards?: Card[];
  shared_folders?: SharedFolder[];
  audio?: boolean;
}

/** What one QEMU process is started with. */
export interface Launch {
  hardware: Hardware;
  sshPort: number;
  /** Absent when it listens on Unix sockets. */
  ports?: Ports;
}

export function qemuArguments(spec: QemuSpec, { hardware, sshPort, ports }: Launch, snapshotTag?: string): string[] {
  const forwards = [{ host: sshPort, guest: SSH_PORT }, ...spec.forwards].map(
    ({ host, guest }) => `hostfwd=tcp:${LOOPBACK}:${host}-:${guest}`,
  );
  return [
    ['-nodefaults', '-no-user-config', '-display', 'none'],
    ['-machine', hardware.board, '-accel', acceleratorOf(hardware)],
    ['-cpu', ['kvm', 'hvf'].includes(hardware.accelerator) ? 'host' : EMULATED_CPU],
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
    hardware.audio ? SOUND : [],
    ports ? monitorArguments(ports) : UNIX_SOCKETS,
    // These come last, so that the devices above keep their addresses and the disk is where memory is saved.
    extrasOf(hardware, ports),
    snapshotTag === undefined ? [] : ['-loadvm', snapshotTag],
  ].flat();
}

/**
 * The emulator keeps translated code across a reset, 1 GiB of it by default, and searches it at each write to memory that
 * held code. A guest that has run many programs then takes minutes to unpack its kernel when it reboots.
 */
function acceleratorOf({ accelerator, memory }: Hardware): string {
  if (accelerator !== 'tcg') return accelerator;
  return `tcg,tb-size=${Math.min(Math.ceil(memory / 4), MOST_TRANSLATED_MIB)}`;
}

function extrasOf({ uefi, tpm, media = [], cards = [], shared_folders = [] }: Hardware, ports?: Ports): string[] {
  const flash = 'if=pflash,format=';
  return [
    uefi
      ? ['-drive', `${flash}raw,readonly=on,file=${escape(uefi)}`, '-drive', `${flash}qcow2,file=${UEFI_VARIABLES}`]
      : [],
    tpm ? TPM : [],
    // A blank disk does not boot, so an installer's disc starts once and the installed system ever after.
    ...media.map((file, index) => [
      '-drive',
      `id=disc${index + 1},if=none,media=cdrom${file === null ? '' : `,format=raw,file=${escape(file)}`}`,
      ...['-device', `ide-cd,id=drive${index + 1},drive=disc${index + 1},bus=sata.${index + 1},bootindex=${index + 1}`],
    ]),
    ...cards.map((card, index) => [
      '-netdev',
      'bridge' in card
        ? `bridge,id=card${index},br=${escape(card.bridge)}`
        : `stream,id=card${index},server=on,${addressOf(card, ports)}`,
      ...['-device', `e1000,netdev=card${index},mac=${card.mac},romfile=`],
    ]),
    ...shared_folders.map(({ name, path, read_only }, index) => [
      '-fsdev',
      `local,id=share${index},security_model=mapped-xattr,readonly=${read_only ? 'on' : 'off'},path=${escape(path)}`,
      ...['-device', `virtio-9p-pci,fsdev=share${index},mount_tag=${escape(name)}`],
    ]),
  ].flat();
}

function addressOf(card: { id: string }, ports?: Ports): string {
  return ports
    ? `addr.type=inet,addr.host=${LOOPBACK},addr.port=${ports.cards[card.id]}`
    : `addr.type=unix,addr.path=${socketOf(card)}`;
}

function escape(value: string): string {
  return value.replaceAll(',', ',,');
}

const UNIX_SOCKETS = [
  ...['-qmp', `unix:${QMP_SOCKET},server=on,wait=off`],
  ...['-vnc', `unix:${VNC_SOCKET},key-delay-ms=0,lock-key-sync=off`],
];

const TPM = [
  ...['-chardev', `socket,id=swtpm,path=${TPM_SOCKET}`, '-tpmdev', 'emulator,id=tpm,chardev=swtpm'],
  ...['-device', 'tpm-tis,tpmdev=tpm'],
];

const MOST_TRANSLATED_MIB = 256;

/** The x86-64-v2 level, which current Windows and Red Hat systems demand. Wider vectors are slow to emulate. */
const EMULATED_CPU = 'qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand';

/** A sound card and the PC speaker, which play to nobody until they are captured. */
const SOUND = [
  ...['-audiodev', `none,id=${AUDIO_BACKEND}`, '-machine', `pcspk-audiodev=${AUDIO_BACKEND}`],
  ...['-device', 'intel-hda,addr=0x1e', '-device', `hda-output,audiodev=${AUDIO_BACKEND}`],
];
