import { DefaultLogger } from '@temporalio/worker';
import { messageOf } from '../../domain/errors.js';
import { log } from '../../host/primitives/log.js';

// Workflows and activities have a task queue each, on purpose.
const EXPECTED = /^No (activities|workflows) registered/;

/** Temporal's SDK in the worker's own format. Its other fields hold task tokens and whole stacks. */
export const sdkLogger = new DefaultLogger('WARN', ({ level, message, meta = {} }) => {
  if (EXPECTED.test(message)) return;
  const { workflowId, activityType, error } = meta as Record<string, unknown>;
  const fields = { workflow: workflowId, activity: activityType, error: error ? messageOf(error) : undefined };
  log(level === 'ERROR' ? 'error' : 'warn', message, fields);
});
