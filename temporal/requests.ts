// What the clients share in asking Temporal.
import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError, type Client } from '@temporalio/client';

/** Makes a request within a deadline. `purpose` completes "Temporal did not …". */
export type Call = <Value>(purpose: string, request: () => Promise<Value>, waitMs?: number) => Promise<Value>;

/** The state of a pending activity that a worker has taken. */
export const STARTED = 2;

export async function listWorkflowIds(client: Client, query: string): Promise<string[]> {
  const ids: string[] = [];
  for await (const { workflowId } of client.workflow.list({ query })) ids.push(workflowId);
  return ids;
}

export function unlessNotFound(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError) return undefined;
  throw error;
}

export function unlessAlreadyStarted(error: unknown): void {
  if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
}
