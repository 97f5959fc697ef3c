import { z } from 'zod';
import type { BoardSchedule } from '../../domain/dashboard/views.js';
import { latestBreak } from '../../domain/schedule/history.js';
import { describeTiming } from '../../domain/schedule/timing.js';
import { ScheduleBook } from '../../host/stores/schedule-book.js';
import { schedulesInSight } from '../schedules/find.js';
import { runViewOf, viewOf } from '../schedules/view.js';
import { defineView } from './view.js';

const RUNS_SHOWN = 60;

export const scheduleBoard = defineView({
  name: 'schedule_board',
  description: "The project's schedules with their latest runs, and where each last began to fail.",
  input: z.strictObject({}),
  handle: async (_, { session }): Promise<{ schedules: BoardSchedule[] }> => {
    const { home, engine } = session;
    // Not `connect`, by which an open page would undo a `down` that is under way.
    const client = await engine.client();
    const schedules: BoardSchedule[] = [];
    for (const schedule of schedulesInSight(session)) {
      const state = client && ((await client.schedules.describe(schedule.id)) ?? null);
      const { vars, ...view } = viewOf(home, schedule, state, 1);
      const runs = new ScheduleBook(home, schedule.id).runs();
      const broke = latestBreak(runs);
      schedules.push({
        ...view,
        when: describeTiming(view),
        next_run: view.next_runs[0],
        runs: runs.slice(0, RUNS_SHOWN).map((run) => runViewOf(home, run)),
        broke: broke && {
          mended: broke.mended,
          first_bad: runViewOf(home, broke.first_bad),
          last_good: broke.last_good && runViewOf(home, broke.last_good),
        },
      });
    }
    const isBroken = ({ broke }: BoardSchedule): number => Number(broke?.mended === false);
    return { schedules: schedules.sort((a, b) => isBroken(b) - isBroken(a)) };
  },
});
