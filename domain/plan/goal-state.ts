// A goal-state file says what must be true of some VMs. It is read as a plan that has only checks.
import { z } from 'zod';
import { isMapping, type SourceDocument } from '../schema/document.js';
import { commandText, environment, flag, text } from '../schema/fields.js';
import { checkAgainst } from '../schema/problems.js';
import { clip } from '../text/format.js';
import type { Draft, PlanFile } from './draft.js';
import { PLAN_LIMITS } from './limits.js';
import { stepPath } from './step-path.js';

/** Every scalar is read as typed, so a null that a program wrote for a key that it has no value for arrives as text. */
const optional = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> =>
  z
    .preprocess((value) => (value === null || value === 'null' || value === '' ? undefined : value), schema.optional())
    .optional();

const description = optional(z.string());

const check = z.strictObject({
  key: text.max(200),
  description,
  expected: z.string().nullable(),
  verify_cmd: commandText,
  shell: optional(text),
  env: optional(environment),
});

const goalState = z.strictObject({
  scenario_name: optional(text.max(200)),
  description,
  fail_fast: optional(flag),
  vms: z.array(z.strictObject({ vm_name: text, description, checks: z.array(check).max(PLAN_LIMITS.steps) })).min(1),
});

export function isGoalState(value: unknown): boolean {
  return isMapping(value) && ('vms' in value || 'scenario_name' in value);
}

/** `machine` takes the place of the file's VM, if it has only one. */
export function readGoalState(
  document: SourceDocument,
  file: PlanFile,
  machine: string | undefined,
): Pick<Draft, 'header' | 'checks' | 'problems'> {
  const { value, problems } = checkAgainst(goalState, document.value, 'goal state');
  if (problems) {
    const located = problems.map(({ path, message }) => ({ ...document.locate(path), message }));
    return { header: {}, checks: [], problems: located };
  }
  const header = { name: value.scenario_name, fail_fast: value.fail_fast };
  if (machine !== undefined && new Set(value.vms.map(({ vm_name }) => vm_name)).size > 1) {
    const message = 'This goal state names several VMs, so no one machine can replace them. Leave the machine out.';
    return { header, checks: [], problems: [{ ...document.locate(['vms']), message }] };
  }
  const keys = value.vms.flatMap((vm) => vm.checks.map(({ key }) => key));
  const repeated = new Set(keys.toSorted().filter((key, index, sorted) => key === sorted[index + 1]));
  const checks = value.vms.flatMap(({ vm_name, checks: written }, vm) =>
    written.map(({ key, expected, verify_cmd, shell, env }, index) => ({
      action: {
        kind: 'check' as const,
        name: repeated.has(key) ? clip(`${vm_name}: ${key}`, 200) : key,
        run: verify_cmd,
        ...(shell && { shell: shell.trim().replace(/^powershell$/i, 'powershell') }),
        ...(env && { env }),
        ...(expected?.trim() && { words: [expected] }),
      },
      machine: machine ?? vm_name,
      folder: file.folder,
      place: document.locate(['vms', vm, 'checks', index]),
      machinePlace: document.locate(['vms', vm, 'vm_name']),
    })),
  );
  return {
    header,
    checks: checks.map((step, index) => ({ ...step, path: stepPath('checks', index + 1) })),
    problems: [],
  };
}
