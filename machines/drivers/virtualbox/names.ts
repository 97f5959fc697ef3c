import { join, sep } from 'node:path';
import type { DriverContext } from '../../driver.js';
import type { VmInfo } from './output.js';

/** VMs that Checkride keeps for itself are told by their names, and are listed to nobody. */
export const OWN_PREFIX = { trash: 'checkride-trash-', draft: 'checkride-draft-', clone: 'checkride-clone-' };

export function isOwnName(name: string): boolean {
  return Object.values(OWN_PREFIX).some((prefix) => name.startsWith(prefix));
}

/** Where the VMs that Checkride makes for a machine are. */
export function baseFolderOf({ folder }: DriverContext): string {
  return join(folder, 'virtualbox');
}

export function wasMadeHere({ values }: VmInfo, context: DriverContext): boolean {
  return values.get('CfgFile')?.startsWith(baseFolderOf(context) + sep) ?? false;
}
