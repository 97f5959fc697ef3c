import { messageOf } from '../../../domain/errors.js';
import { examine, fine, type Finding, type Verdict } from '../../../domain/machine/finding.js';
import type { HostEnvironment } from '../../../domain/machine/machine.js';
import { HELPER_FIX, startHelper } from './api-session.js';
import { virtualBoxVersion } from './list.js';
import { findVBoxManage } from './vboxmanage.js';

export function examineVirtualBox(environment: HostEnvironment): Promise<Finding>[] {
  const program = examine('virtualbox', 'Reinstall VirtualBox.', () => virtualBox(environment));
  return findVBoxManage(environment)
    ? [program, examine('virtualbox api', HELPER_FIX, () => helper(environment))]
    : [program];
}

async function virtualBox(environment: HostEnvironment): Promise<Verdict> {
  if (findVBoxManage(environment)) return fine(await virtualBoxVersion(environment));
  return {
    level: 'warning',
    detail: 'not installed, so "virtualbox:" machines cannot run',
    fix: 'Install VirtualBox, or put VBoxManage on PATH.',
  };
}

async function helper(environment: HostEnvironment): Promise<Verdict> {
  try {
    (await startHelper(environment)).end();
    return fine('the helper for the mouse and for fast keys and frames starts');
  } catch (error) {
    const detail = `${messageOf(error)} So there is no mouse, and keys and frames go slowly through VBoxManage.`;
    return { level: 'warning', detail, fix: HELPER_FIX };
  }
}
