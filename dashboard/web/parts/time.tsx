import { useEffect, useState, type ReactNode } from 'react';
import { formatDuration } from '../../../domain/text/duration.js';

const RELATIVE = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export const fullTime = (at: string): string =>
  new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export function Ago({ at }: { at: string }): ReactNode {
  const ms = Date.parse(at) - useNow(20_000);
  const [unit, size] = UNITS.find(([, each]) => Math.abs(ms) >= each) ?? [];
  const soon = ms > 20_000 ? 'within a minute' : 'just now';
  return (
    <time dateTime={at} title={fullTime(at)}>
      {unit ? RELATIVE.format(Math.trunc(ms / size), unit) : soon}
    </time>
  );
}

/** With no end, it keeps counting. */
export function Elapsed({ from, to }: { from: string; to?: string | null }): ReactNode {
  const now = useNow(to ? undefined : 1000);
  if (to) return formatDuration(Date.parse(to) - Date.parse(from));
  const seconds = Math.max(0, Math.floor((now - Date.parse(from)) / 1000));
  return seconds === 0 ? '0s' : formatDuration(seconds * 1000);
}

function useNow(everyMs: number | undefined): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = everyMs && setInterval(() => setTick((tick) => tick + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}
