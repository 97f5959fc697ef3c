// The `opentofu` step: init, plan, and apply exactly that plan. Whatever a plan would delete passes the destroy guard
// first, because an apply that replaces an instance loses as much as a destroy does.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { CheckrideError, machineFault } from '../../../domain/errors.js';
import type { StepOutcome } from '../../../domain/job/outcome.js';
import { PLAN_LIMITS } from '../../../domain/plan/limits.js';
import type { ActionOf } from '../../../domain/steps/index.js';
import { clip, formatBytes, plural } from '../../../domain/text/format.js';
import { suggestion } from '../../../domain/text/spelling.js';
import { makePrivateFolder } from '../../../host/primitives/files.js';
import { commandOutcome } from '../../commands/command-outcome.js';
import type { EndedCommand } from '../../commands/open-command.js';
import { ok, type Performer, type StepContext } from '../../step-context.js';
import { guardDestruction, recordCreation } from '../machines/guard.js';
import { OpenTofu, type Outputs } from './opentofu-program.js';

interface ShownPlan {
  resource_changes?: { address: string; change: { actions: string[] } }[];
}

type Counts = Record<'created' | 'changed' | 'deleted', number>;

// Another run that holds the state's lock is waited for. The step's own timeout still applies.
const LOCK = '-lock-timeout=60m';
const OUTPUT_LENGTH = 2000;
const OUTPUTS_SHOWN = 50;

export const opentofu: Performer<'opentofu'> = async (action, context) => {
  const { job, op } = context;
  const tofu = new OpenTofu(context, action.stack, action.inputs);
  // A plan holds every variable in clear, so it stays out of the project's folder and the black box.
  const planFile = join(makePrivateFolder(job.home.path('opentofu')), `${job.spec.id}-${op}.tfplan`);
  const outcome = await planAndApply(context, tofu, action, planFile).catch((error: unknown) => {
    // Any other error may be a passing fault of the host, after which the next attempt needs the plan.
    if (error instanceof CheckrideError || context.signal.aborted) rmSync(planFile, { force: true });
    throw error;
  });
  rmSync(planFile, { force: true });
  return outcome;
};

async function planAndApply(
  context: StepContext,
  tofu: OpenTofu,
  action: ActionOf<'opentofu'>,
  planFile: string,
): Promise<StepOutcome> {
  const { op } = context;
  const failureOf = (command: string, ended: EndedCommand): StepOutcome | undefined => {
    const outcome = commandOutcome(context, ended, {});
    return outcome.status === 'ok' ? undefined : { ...outcome, summary: `tofu ${command} failed. ${outcome.summary}` };
  };
  const mode = action.command === 'destroy' ? ['-destroy'] : [];
  const stop =
    failureOf('init', await tofu.run(`${op}-init`, 'init')) ??
    failureOf('plan', await tofu.run(`${op}-plan`, 'plan', LOCK, `-out=${planFile}`, ...mode, ...tofu.variables)) ??
    (context.intended('apply') ? undefined : await approve(context, tofu, planFile));
  if (stop) return stop;

  const ended = await tofu.run(op, 'apply', LOCK, planFile);
  const counts = context.intended('apply')?.facts as Counts;
  const failure = failureOf(action.command, ended);
  if (failure) {
    // Some of its machines may have moved or gone, but it is the failure that must be reported.
    await tofu.locate().catch(() => undefined);
    return failure;
  }
  const outputs = await tofu.locate();
  const summary =
    action.command === 'destroy'
      ? `Destroyed ${plural(counts.deleted, 'resource')}.`
      : `Applied: ${counts.created} created, ${counts.changed} changed, ${counts.deleted} deleted.`;
  return { ...ok(summary, { ...counts, outputs: shown(outputs) }), saved: savedOf(context, action, outputs) };
}

/** Returns the outcome that stops the step, or records the intent to go on. */
async function approve(context: StepContext, tofu: OpenTofu, planFile: string): Promise<StepOutcome | undefined> {
  const { resource_changes: changes = [] } = await tofu.ask<ShownPlan>('show', planFile);
  const [created = [], changed = [], deleted = []] = ['create', 'update', 'delete'].map((verb) =>
    changes.filter(({ change }) => change.actions.includes(verb)).map(({ address }) => address),
  );
  const consequence = `This deletes ${plural(deleted.length, 'resource')} of ${tofu.name} (${clip(deleted.join(', '), 300)})`;
  const gate = deleted.length > 0 ? guardDestruction(context, consequence, tofu.stack, 'stack') : undefined;
  if (gate) return gate;
  const isNew = changes.every(({ change }) => change.actions.every((verb) => verb === 'create' || verb === 'read'));
  if (isNew && created.length > 0) recordCreation(context, tofu.stack.key);
  await context.intend('apply', { created: created.length, changed: changed.length, deleted: deleted.length });
  return undefined;
}

function shown(outputs: Outputs): Record<string, unknown> {
  const entries = Object.entries(outputs).map(([name, output]): [string, unknown] => {
    if (output?.sensitive) return [name, '(sensitive)'];
    const text = JSON.stringify(output?.value ?? null);
    return [name, text.length > OUTPUT_LENGTH ? clip(text, OUTPUT_LENGTH) : output?.value];
  });
  return Object.fromEntries(entries.slice(0, OUTPUTS_SHOWN));
}

function savedOf(
  context: StepContext,
  { output: name, save }: ActionOf<'opentofu'>,
  outputs: Outputs,
): StepOutcome['saved'] {
  if (name === undefined || save === undefined) return undefined;
  const refuse = (cause: string): Error => machineFault(`It was applied, but ${cause}`);
  const output = Object.hasOwn(outputs, name) ? outputs[name] : undefined;
  if (!output) throw refuse(`has no output "${name}". ${suggestion(name, Object.keys(outputs))}`.trim());
  if (output.sensitive) throw refuse(`"${name}" is sensitive, and a saved value would be on the record.`);
  const value = typeof output.value === 'string' ? output.value : JSON.stringify(output.value);
  if (Buffer.byteLength(value) > PLAN_LIMITS.valueBytes || value.includes('\0'))
    throw refuse(`only text of up to ${formatBytes(PLAN_LIMITS.valueBytes)} can be saved.`);
  return { [save]: context.job.secrets.seal(value) };
}
