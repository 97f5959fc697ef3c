import { defineOperation, type Operation } from '../operation.js';

type Definition<Input, Output extends object> = Parameters<typeof defineOperation<Input, Output>>[0];
type View<Input, Output extends object> = Omit<Definition<Input, Output>, 'toolset' | 'scope' | 'effect' | 'format'>;

/** A read of one project that is drawn and never printed. No MCP server offers it. */
export function defineView<Input, Output extends object>(definition: View<Input, Output>): Operation<Output> {
  return defineOperation({ ...definition, scope: 'project', effect: 'read', format: () => '' });
}
