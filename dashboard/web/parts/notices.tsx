import { CircleAlert, Info, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tone } from './badges.js';

export function Notice({ tone, title, children }: { tone: Tone; title?: string; children: ReactNode }): ReactNode {
  const isAlert = tone === 'bad' || tone === 'wary';
  return (
    <div className={`notice ${tone}`} role={isAlert ? 'alert' : 'status'}>
      {isAlert ? <CircleAlert /> : <Info />}
      <div className="words">
        {title && <strong>{title}</strong>}
        <p>{children}</p>
      </div>
    </div>
  );
}

/** The engine's own words, which say what to do next. */
export function Failure({ error }: { error?: string }): ReactNode {
  return error && <Notice tone="bad">{error}</Notice>;
}

export function Empty({
  title,
  Icon = Info,
  children,
}: {
  title: string;
  Icon?: LucideIcon;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="empty card">
      <Icon />
      <h2>{title}</h2>
      <div>{children}</div>
    </div>
  );
}

export function Loading({ error }: { error?: string }): ReactNode {
  return error ? <Failure error={error} /> : <p className="loading faint">Loading…</p>;
}
