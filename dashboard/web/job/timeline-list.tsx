import { ArrowDownToLine, CircleDashed, Hand, MessageSquare, Sparkles, TriangleAlert } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Entry, RemarkEntry } from '../../../domain/dashboard/timeline.js';
import { stepOriginOf } from '../../../domain/plan/step-path.js';
import { formatDuration } from '../../../domain/text/duration.js';
import { Sign, STEPS } from '../parts/badges.js';
import { Elapsed } from '../parts/time.js';
import { jobLink, stepLink } from '../route.js';
import { moveByKey, useKeptInView, type StepLinkProps } from './step-links.js';

interface Props {
  job: string;
  entries: Entry[];
  current?: string;
  /** The entry to keep in view. */
  centre?: string;
  upcoming: string[];
  canFollow: boolean;
  onEarlier?: () => void;
  onLater?: () => void;
}

const REMARKS = {
  steering: ['busy', MessageSquare],
  claim: ['pilot', Sparkles],
  alarm: ['wary', TriangleAlert],
  plain: ['quiet', undefined],
} as const;

export function TimelineList({
  job,
  entries,
  current,
  centre,
  upcoming,
  canFollow,
  onEarlier,
  onLater,
}: Props): ReactNode {
  const list = useKeptInView<HTMLDivElement>(centre, entries[0]?.id);
  const steps = entries.filter((entry) => entry.kind === 'step');
  const tabStop = (steps.find(({ id }) => id === current) ?? steps[0])?.id;
  // An intent is said once for the steps that serve it.
  const opensIntent = new Set(steps.filter(({ intent }, at) => intent !== steps[at - 1]?.intent));
  return (
    <section className="timeline card" aria-label="Timeline">
      <header className="line">
        <h2 className="grow">Timeline</h2>
        {canFollow && (
          <a className="button small" href={jobLink(job)}>
            <ArrowDownToLine /> Follow
          </a>
        )}
      </header>
      <div ref={list} className="scroller">
        {onEarlier && (
          <button className="more" onClick={onEarlier}>
            Earlier steps
          </button>
        )}
        {entries.length === 0 && <p className="faint none">No step has begun.</p>}
        <ol onKeyDown={moveByKey}>
          {entries.map((entry) =>
            entry.kind === 'step' ? (
              <StepRow
                key={entry.id}
                job={job}
                step={entry}
                isCurrent={entry.id === current}
                isTabStop={entry.id === tabStop}
                showsIntent={opensIntent.has(entry)}
              />
            ) : (
              <RemarkRow key={entry.id} remark={entry} />
            ),
          )}
        </ol>
        <ol aria-label="Still to come">
          {upcoming.map((title, at) => (
            <li key={at} className="remark quiet">
              <CircleDashed className="sign" />
              <p className="cut">{title}</p>
            </li>
          ))}
        </ol>
        {onLater && (
          <button className="more" onClick={onLater}>
            Later steps
          </button>
        )}
      </div>
    </section>
  );
}

interface RowProps extends StepLinkProps {
  showsIntent: boolean;
}

const StepRow = memo(function StepRow({ job, step, isCurrent, isTabStop, showsIntent }: RowProps) {
  const { id, title, intent, summary, status, ms, at, by, path } = step;
  const isManual = stepOriginOf(path) === 'manual';
  return (
    <li data-id={id} className={by === undefined || isManual ? 'step' : 'step called'}>
      {showsIntent && intent && <p className="intent">{intent}</p>}
      <a href={stepLink(job, id)} aria-current={isCurrent ? 'step' : undefined} tabIndex={isTabStop ? 0 : -1}>
        <Sign look={STEPS[status]} />
        <span className="title cut">
          {isManual && <Hand className="sign pilot" role="img" aria-label={`By ${by}:`} />} {title}
        </span>
        <span className="took faint">{ms === undefined ? <Elapsed from={at} /> : formatDuration(ms)}</span>
        {summary && <span className="outcome faint cut">{summary}</span>}
      </a>
    </li>
  );
});

const RemarkRow = memo(function RemarkRow({ remark: { id, tone, lead, text } }: { remark: RemarkEntry }) {
  const [colour, Icon] = REMARKS[tone];
  return (
    <li data-id={id} className={`remark ${colour}`}>
      {Icon ? <Icon className="sign" /> : <span />}
      <p>
        {lead && <strong>{lead}: </strong>}
        {text}
      </p>
    </li>
  );
});
