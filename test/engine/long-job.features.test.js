import { expect, test } from 'vitest';
import { until } from '../support/project.js';
import { useShellProject } from '../support/shell-project.js';
import { withTemporal } from '../support/temporal.js';

const fixture = useShellProject();

test('a job long enough to continue as new keeps its values, its lease and its count', async () => {
  const { project } = fixture;
  const waits = Array.from({ length: 720 }, () => ({ wait: '0s' }));
  const job = await project.start({
    machine: 'box',
    steps: [{ run: 'echo kept', save: 'v' }, ...waits],
    checks: [{ run: 'echo {{saved.v}}', equals: 'kept' }],
  });
  await until('the end', () => project.events(job, 'job.ended').length > 0, 170_000);
  expect(await project.status(job)).toMatchObject({ status: 'SUCCESS', verified: true, steps_done: 721 });
  const { events } = await withTemporal(project, {}, (client) => client.workflow.getHandle(job).fetchHistory());
  expect(events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId).not.toBe('');
});
