import { z } from 'zod';
import { readSpec } from '../../blackbox/spec.js';
import { badInput } from '../../domain/errors.js';
import { todoFields } from '../../domain/pilot/schemas.js';
import { editProblem, formatTodo } from '../../domain/pilot/todo.js';
import { isGoal } from '../../domain/steps/traits.js';
import { oneLine, printable } from '../../domain/text/format.js';
import { jobId } from '../jobs/status.js';
import { JobWatcher } from '../jobs/watcher.js';
import { defineOperation } from '../operation.js';
import { masked, tell } from './messages.js';

export const jobTodo = defineOperation({
  name: 'job_todo',
  routing: { toJob: 'always' },
  toolset: 'jobs',
  effect: 'act',
  description:
    "Read or edit a job's TODO list, which its pilot also edits. The pilot hears of an edit before it acts again.",
  input: z.strictObject({ job_id: jobId, ...todoFields }),
  handle: async ({ job_id, ...edit }, call) => {
    const watcher = new JobWatcher(call, job_id);
    await watcher.status();
    let pending = false;
    if (Object.values(edit).some((part) => part?.length)) {
      const hasPilot = readSpec(watcher.folder)?.plan.steps.some(({ action }) => isGoal(action)) ?? true;
      const problem = hasPilot
        ? editProblem(watcher.summary.pilot.todo, edit)
        : `Job ${job_id} has no pilot step, so nobody would read its TODO list.${watcher.summary.children ? ' Edit that of one of its children.' : ''}`;
      if (problem) throw badInput(problem);
      pending = !(await tell(call, watcher, { type: 'todo', edit: masked(call, watcher, edit) }));
    }
    return { job_id, todo: watcher.summary.pilot.todo.items, pending };
  },
  format: ({ todo, pending }) =>
    [
      formatTodo(todo)
        .map((line) => oneLine(printable(line)))
        .join('\n') || 'The TODO list is empty.',
      ...(pending ? ['The edit is sent, and shows when a worker is back.'] : []),
    ].join('\n'),
});
