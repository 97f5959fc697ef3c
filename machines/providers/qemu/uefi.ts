// UEFI firmware: the host's OVMF, and the machine's own copy of its variables.
import { existsSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hostFault } from '../../../domain/errors.js';
import type { DriverContext } from '../../context.js';
import { findQemu, qemuImg } from './programs.js';

/** In qcow2, because QEMU saves memory only if every writable drive can hold a snapshot. */
export const UEFI_VARIABLES = 'uefi-variables.qcow2';

/** The code and the blank variables that go with it: Debian's, Fedora's, Arch's and QEMU's own. */
const BUILDS: [string, string][] = [
  ['/usr/share/OVMF/OVMF_CODE_4M.fd', '/usr/share/OVMF/OVMF_VARS_4M.fd'],
  ['/usr/share/OVMF/OVMF_CODE.fd', '/usr/share/OVMF/OVMF_VARS.fd'],
  ['/usr/share/edk2/x64/OVMF_CODE.4m.fd', '/usr/share/edk2/x64/OVMF_VARS.4m.fd'],
  ...['/usr', '/usr/local', '/opt/homebrew'].map((prefix): [string, string] => [
    `${prefix}/share/qemu/edk2-x86_64-code.fd`,
    `${prefix}/share/qemu/edk2-i386-vars.fd`,
  ]),
];

/** Returns the path of the firmware's code. */
export async function prepareUefi(context: DriverContext): Promise<string> {
  // Where QEMU's installer for Windows puts them.
  const share = join(dirname(findQemu('qemu-system-x86_64', context.environment)), 'share');
  const builds = [...BUILDS, [join(share, 'edk2-x86_64-code.fd'), join(share, 'edk2-i386-vars.fd')]];
  const [code, variables] = builds.find((files) => files.every((file) => existsSync(file))) ?? [];
  if (!code || !variables)
    throw hostFault(`"${context.name}" needs UEFI firmware, and this host has none. Install the package ovmf.`);
  const own = join(context.folder, UEFI_VARIABLES);
  if (!existsSync(own)) {
    await qemuImg(context, ['convert', '-f', 'raw', '-O', 'qcow2', variables, `${own}.tmp`]);
    renameSync(`${own}.tmp`, own);
  }
  return code;
}
