import type { z } from 'zod';
import { refusal } from '../domain/errors.js';
import { JOB_FIELDS, JOB_ID } from '../domain/job/job.js';
import { checkAgainst } from '../domain/schema/problems.js';
import type { Call, Effect, Result, Routing, Scope, Standing } from './call.js';
import type { Toolset } from './toolsets.js';

export interface Definition<Input, Output> {
  name: string;
  /** Without one it is for people only, and no MCP server offers it. */
  toolset?: Toolset;
  /** A token reaches only an operation that stays within one project. By default a tool does, and no other. */
  scope?: Scope;
  effect: Effect;
  routing?: Routing;
  description: string;
  input: z.ZodType<Input>;
  handle(input: Input, call: Call): Promise<Output> | Output;
  format(output: Output): string;
  standing?(output: Output): Standing;
  /** PNG files for a face that can show them. */
  images?(output: Output, input: NoInfer<Input>): string[];
}

export interface Operation<Output = object> extends Pick<
  Definition<unknown, Output>,
  'name' | 'toolset' | 'effect' | 'description' | 'input'
> {
  scope: Scope;
  invoke(input: unknown, call: Call): Promise<Result<Output>>;
}

export function defineOperation<Input, Output extends object>(
  definition: Definition<Input, Output>,
): Operation<Output> {
  const { name, toolset, effect, description, input, scope = toolset ? 'project' : 'host' } = definition;
  const traits = { name, toolset, scope, effect };
  const run = async (given: unknown, call: Call): Promise<Result<Output>> => {
    const isRouted = call.session.hasFleet && !call.session.isRemote;
    const routed = isRouted
      ? await (await import('./fleet/route.js')).route(traits, definition.routing ?? {}, given, call)
      : { input: given };
    if ('result' in routed) return routed.result as Result<Output>;
    const checked = checkAgainst(input, routed.input ?? {}, name);
    if (checked.problems)
      throw refusal(
        `The call of ${name}`,
        checked.problems.map(({ message }) => ({ message })),
      );
    const value = await definition.handle(checked.value, call);
    const images = definition.images?.(value, checked.value);
    return { value, images, text: definition.format(value), standing: definition.standing?.(value) ?? 'ok' };
  };
  return {
    ...{ ...traits, description, input },
    async invoke(typed, call) {
      const given = await withJobIds(typed, call);
      // No rule binds the owner's reads, and `checkride status` starts faster without loading them.
      if (effect === 'read' && call.session.isOwner) return run(given, call);
      const { runAudited } = await import('./access/audited.js');
      return runAudited(traits, given, call, () => run(given, call));
    },
  };
}

/** The input with an id in place of `last`, or of a part of one. */
export async function withJobIds(given: unknown, call: Call): Promise<unknown> {
  const isShort = ([field, job]: [string, unknown]): boolean =>
    JOB_FIELDS.includes(field) && typeof job === 'string' && !JOB_ID.test(job);
  const [field, typed] = Object.entries(given ?? {}).find(isShort) ?? [];
  if (field === undefined) return given;
  return { ...(given as object), [field]: await (await import('./jobs/naming.js')).resolveJob(call, typed as string) };
}
