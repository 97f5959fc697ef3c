// Temporal finds a dead worker only by the heartbeats that it misses, and each heartbeat is a write. A home has one
// worker, so a new one knows better: whatever an earlier one had begun is orphaned, and can be tried again at once.
import type { Client } from '@temporalio/client';
import { hostQueue } from '../domain/job/messages.js';
import { listWorkflowIds, STARTED, unlessNotFound } from './requests.js';

const AT_ONCE = 10;
// It has no sealed text, so a job's status does not show it as a fault of the host.
const REPLACED = { message: 'The worker was replaced.', applicationFailureInfo: { type: 'WorkerReplaced' } };

export const workerIdentity = (host: string, pid: number | ''): string => `${host}/${pid}`;

/** Fails the attempts of jobs and leases that this host's earlier workers held. Any that it misses time out. */
export async function retryOrphans(client: Client, host: string, identity: string): Promise<void> {
  const { namespace } = client.options;
  const retryIn = async (workflowId: string): Promise<void> => {
    // Or its next task would first wait for the dead worker, which had it cached.
    await client.workflowService.resetStickyTaskQueue({ namespace, execution: { workflowId } }).catch(() => undefined);
    const found = await client.workflow.getHandle(workflowId).describe().catch(unlessNotFound);
    for (const { activityId, state, lastWorkerIdentity: holder } of found?.raw.pendingActivities ?? []) {
      if (Number(state) !== STARTED || holder === identity || !holder?.startsWith(workerIdentity(host, ''))) continue;
      const attempt = { namespace, workflowId, runId: found?.runId, activityId, identity };
      // It is refused if the attempt has timed out meanwhile.
      await client.workflowService
        .respondActivityTaskFailedById({ ...attempt, failure: REPLACED })
        .catch(() => undefined);
    }
  };
  const kinds = "WorkflowType IN ('pilot', 'mechanic', 'lease')";
  const query = `${kinds} AND ExecutionStatus = 'Running' AND TaskQueue = '${hostQueue(host)}'`;
  const ids = await listWorkflowIds(client, query);
  while (ids.length > 0) await Promise.all(ids.splice(0, AT_ONCE).map(retryIn));
}
