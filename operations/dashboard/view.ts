import type { z } from 'zod';
import type { Call, Routing } from '../call.js';
import { defineOperation, type Operation } from '../operation.js';

interface ViewDefinition<Input, Output> {
  name: string;
  routing?: Routing;
  description: string;
  input: z.ZodType<Input>;
  handle(input: Input, call: Call): Promise<Output> | Output;
}

/** A read of one project that is drawn and never printed. No MCP server offers it. */
export function defineView<Input, Output extends object>(definition: ViewDefinition<Input, Output>): Operation<Output> {
  return defineOperation({ ...definition, scope: 'project', effect: 'read', format: () => '' });
}
