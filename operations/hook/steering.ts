import { z } from 'zod';
import { streamFile } from '../../blackbox/events.js';
import { text } from '../../domain/schema/fields.js';
import { jobId } from '../jobs/status.js';
import { JobWatcher } from '../jobs/watcher.js';
import { defineOperation } from '../operation.js';
import { formatSteering, takeSteering } from '../pilot/messages.js';

export const hookSteering = defineOperation({
  name: 'hook_steering',
  routing: { toJob: 'always' },
  effect: 'act',
  description: 'Hand over what an attached pilot has not heard yet, and record it as delivered.',
  input: z.strictObject({ job_id: jobId, pilot: text.optional() }),
  handle: async ({ job_id, pilot }, call) => {
    const watcher = new JobWatcher(call, job_id);
    const { phase } = await watcher.status();
    const { flown_by } = watcher.summary.pilot;
    // Once another pilot has picked the job up, the steering is that one's.
    const flying = phase !== 'finished' && flown_by === (pilot ?? flown_by);
    return {
      flying,
      pilot: flown_by,
      steering: flying ? await takeSteering(call, watcher) : [],
      /** A hook can watch this file, and ask again only when there is news in it. */
      events: streamFile(watcher.folder, call.session.home.hostId),
    };
  },
  format: ({ steering }) => formatSteering(steering).join('\n') || 'Nothing new.',
});
