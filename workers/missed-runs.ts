import { messageOf } from '../domain/errors.js';
import { log } from '../host/primitives/log.js';
import type { Home } from '../host/stores/home.js';
import { ScheduleBook } from '../host/stores/schedule-book.js';
import { backoff, sleep } from '../host/primitives/waiting.js';
import { noticeMissed } from '../operations/schedules/news.js';
import type { ScheduleClient } from '../temporal/schedule-client.js';

/** Looks often at first, since most runs are missed while the engine is down. */
export async function watchForMissedRuns(home: Home, client: ScheduleClient): Promise<never> {
  for (const pause = backoff(2000, 60_000); ; await sleep(pause())) {
    try {
      for (const schedule of ScheduleBook.all(home)) await noticeMissed(home, client, schedule);
    } catch (error) {
      log('warn', 'Looking for missed runs failed.', { error: messageOf(error) });
    }
  }
}
