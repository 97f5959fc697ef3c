// What Packer and OpenTofu share: the entry of the settings, and its variables.
import { badInput } from '../../../domain/errors.js';
import type { HostCode } from '../../../domain/providers/specs.js';
import { namesIn } from '../../../domain/text/template.js';
import { renderEnvironment } from '../../commands/command-outcome.js';
import type { StepContext } from '../../step-context.js';

export function entryOf<Entry>(entries: Record<string, Entry> | undefined, name: string, section: string): Entry {
  const entry = entries && Object.hasOwn(entries, name) ? entries[name] : undefined;
  if (entry) return entry;
  throw badInput(`This job was not started with "${name}" under "${section}" in checkride.yaml.`);
}

/** A value with a secret goes into the environment under `prefix`, because anyone on the host can read arguments. */
export function variablesOf(
  context: StepContext,
  code: HostCode,
  inputs: Record<string, string> = {},
  prefix: string,
): { args: string[]; env: Record<string, string> } {
  const stray = Object.keys(inputs).find((name) => !code.inputs.includes(name));
  if (stray) throw badInput(`The settings do not list "${stray}" under "inputs".`);
  const args = code.var_files.map((file) => `-var-file=${file}`);
  const env: Record<string, string> = { CHECKPOINT_DISABLE: '1', ...renderEnvironment(context, code.env) };
  for (const [name, template] of Object.entries({ ...code.vars, ...inputs })) {
    if (namesIn(template, 'secrets').length > 0) env[`${prefix}${name}`] = context.render(template);
    else args.push(`-var=${name}=${context.render(template)}`);
  }
  return { args, env };
}
