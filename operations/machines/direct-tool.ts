import type { Action } from '../../domain/steps/index.js';
import { defineOperation, type Definition, type Operation } from '../operation.js';
import { callDirect, direct, type DirectRequest, type DirectResult } from './direct.js';

type CallFields = Pick<DirectRequest, 'vm_name' | 'timeout' | 'confirm'>;

interface DirectTool<Input> extends Omit<Definition<Input, DirectResult>, 'handle' | 'format'> {
  action: (fields: Omit<Input, keyof CallFields>) => Action;
}

/** A tool that is one direct call. `action` gets its input less the fields that belong to the call. */
export function defineDirectTool<Input extends CallFields>({ action, ...tool }: DirectTool<Input>): Operation {
  return defineOperation<Input, DirectResult>({
    ...direct,
    ...tool,
    handle: ({ vm_name, timeout, confirm, ...fields }, call) =>
      callDirect(call, { tool: tool.name, vm_name, timeout, confirm, action: action(fields) }),
  });
}
