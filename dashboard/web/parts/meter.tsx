import type { ReactNode } from 'react';
import type { Tone } from './badges.js';

export function Meter({
  label,
  used,
  limit,
  tone,
}: {
  label: string;
  used: number;
  limit: number;
  tone: Tone;
}): ReactNode {
  const percent = Math.min(100, (100 * used) / Math.max(limit, Number.MIN_VALUE));
  return (
    <div
      className={`meter ${tone}`}
      role="meter"
      aria-label={label}
      aria-valuenow={Math.round(percent)}
      aria-valuemin={0}
      aria-valuemax={100}
    >
      <span style={{ width: `${percent}%` }} />
    </div>
  );
}
