// Names that an earlier run has left taken.
import type { PreflightFinding } from '../../domain/job/preflight.js';
import type { Surveyed } from './survey.js';

export function nameFindings(machines: Surveyed[]): PreflightFinding[] {
  return machines.filter(isCreatedAgain).map(({ spec }) => ({
    text: `${spec.name} already exists. Delete it, choose another name, or add "replace: true".`,
    isRepeated: true,
  }));
}

function isCreatedAgain({ create, exists, steps }: Surveyed): boolean {
  if (!create || !exists || create.action.replace) return false;
  return !steps.slice(0, steps.indexOf(create)).some(({ action }) => action.kind === 'delete');
}
