// The video and the timeline lead each other: choosing a step seeks to it, and playing chooses the step that is shown.
import { Film } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { answerOf, fetchFile, type Answer } from '../engine/calls.js';
import { useRead } from '../engine/hooks.js';
import { Blank } from '../parts/screen.js';
import { shift, stepLink } from '../route.js';

export function Video({ job, machine, step }: { job: string; machine: string; step?: string }): ReactNode {
  const { value: video, error } = useRead('job_video', { job_id: job, machine });
  const source = useFile(job, video?.path);
  const player = useRef<HTMLVideoElement>(null);
  const led = useRef<{ step?: string; soughtMs?: number }>({});
  useEffect(() => {
    const chapter = video?.chapters.find(({ op }) => op === step);
    if (!chapter || !player.current || led.current.step === step) return;
    led.current = { step, soughtMs: chapter.start_ms };
    player.current.currentTime = chapter.start_ms / 1000;
  }, [step, source.value]);
  const follow = ({ currentTime }: HTMLVideoElement): void => {
    const ms = Math.round(currentTime * 1000);
    // Several steps may begin at one moment, and the one that was chosen stays so until the video moves.
    if (ms === led.current.soughtMs) return;
    const chapter = video?.chapters.findLast(({ start_ms }) => start_ms <= ms);
    if (!chapter || chapter.op === led.current.step) return;
    led.current = { step: chapter.op };
    shift(stepLink(job, chapter.op));
  };
  return (
    <div className="stage large">
      {source.value ? (
        <video
          ref={player}
          src={source.value}
          controls
          muted
          aria-label={`Video of ${machine}`}
          onTimeUpdate={({ currentTarget }) => follow(currentTarget)}
        />
      ) : (
        <Blank Icon={Film}>{error ?? source.error ?? 'Making the video…'}</Blank>
      )}
    </div>
  );
}

function useFile(job: string, path: string | undefined): Answer<string> {
  const [answer, setAnswer] = useState<Answer<string>>({});
  useEffect(() => {
    if (path === undefined) return;
    const fetching = new AbortController();
    const address = answerOf(fetchFile(job, path, fetching.signal));
    void address.then(setAnswer);
    return () => {
      fetching.abort();
      void address.then(({ value }) => value && URL.revokeObjectURL(value));
    };
  }, [job, path]);
  return answer;
}
