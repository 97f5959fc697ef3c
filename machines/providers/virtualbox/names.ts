import { join, sep } from 'node:path';
import type { DriverContext } from '../../context.js';
import type { VmInfo } from './output.js';

/** Where the VMs that Checkride makes for a machine are. */
export function baseFolderOf({ folder }: DriverContext): string {
  return join(folder, 'virtualbox');
}

export function wasMadeHere({ values }: VmInfo, context: DriverContext): boolean {
  return values.get('CfgFile')?.startsWith(baseFolderOf(context) + sep) ?? false;
}
