import { useEffect, useRef, useState } from 'react';
import {
  EMPTY_TIMELINE,
  withEarlier,
  withLater,
  type Entry,
  type Offsets,
  type Timeline,
  type TimelinePage,
} from '../../../domain/dashboard/timeline.js';
import { messageOf } from '../../../domain/errors.js';
import { call } from '../engine/calls.js';
import { live } from '../engine/live.js';

export interface LoadedTimeline {
  /** Absent until the first page has come. */
  entries?: Entry[];
  hasEarlier: boolean;
  loadEarlier: () => Promise<void>;
  error?: string;
}

const EARLIER_STEPS = 1000;

/** The job's last steps and all that follow them. It goes back by itself until it has the step `wanted`. */
export function useTimeline(job: string, wanted: string | undefined): LoadedTimeline {
  const [state, setState] = useState<{ timeline?: Timeline; earlier?: Offsets; error?: string }>({});
  const asked = useRef<Offsets>(undefined);
  const { timeline, earlier, error } = state;
  useEffect(
    () =>
      live.subscribe({
        topic: { timeline: job },
        take: ({ value, error }) => {
          const page = value as TimelinePage | undefined;
          setState((last) =>
            page
              ? {
                  timeline: withLater(last.timeline ?? EMPTY_TIMELINE, page.changes),
                  earlier: last.timeline ? last.earlier : page.earlier,
                }
              : { ...last, error },
          );
        },
      }),
    [job],
  );
  const loadEarlier = async (): Promise<void> => {
    if (!earlier || asked.current === earlier) return;
    asked.current = earlier;
    try {
      const page = await call('job_timeline', { job_id: job, before: earlier, steps: EARLIER_STEPS });
      setState((last) => ({
        timeline: withEarlier(last.timeline ?? EMPTY_TIMELINE, page.changes),
        earlier: page.earlier,
      }));
    } catch (failure) {
      asked.current = undefined;
      setState((last) => ({ ...last, error: messageOf(failure) }));
    }
  };
  const isMissing = wanted !== undefined && timeline?.entries.every(({ id }) => id !== wanted);
  useEffect(() => void (isMissing && loadEarlier()), [isMissing, earlier]);
  return { entries: timeline?.entries, hasEarlier: earlier !== undefined, loadEarlier, error };
}
