// The last good run beside the first bad one, both at the step where the bad one went wrong.
import { useState, type ReactNode } from 'react';
import type { StepEntry } from '../../../domain/dashboard/timeline.js';
import type { BoardRun, BoardSchedule } from '../../../domain/dashboard/views.js';
import { useRead } from '../engine/hooks.js';
import { CheckList } from '../job/panels.js';
import { Badge, STATES } from '../parts/badges.js';
import { StepScreen } from '../parts/screen.js';
import { fullTime } from '../parts/time.js';
import { jobLink, stepLink } from '../route.js';

export function Comparison({
  broke: { last_good, first_bad, mended },
}: {
  broke: NonNullable<BoardSchedule['broke']>;
}): ReactNode {
  const [isOpen, setOpen] = useState(!mended);
  const [bad, good] = [first_bad.job_id, last_good?.job_id];
  const wrong = useRead('job_step', isOpen && bad ? { job_id: bad } : undefined).value?.step;
  const right = useRead('job_step', good && wrong ? { job_id: good, path: wrong.path } : undefined).value?.step;
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{mended ? 'Where it last broke. It has passed since.' : 'Where it broke'}</summary>
      {isOpen && (
        <div className="comparison">
          {last_good ? (
            <RunCard title="Last good run" run={last_good} step={right} />
          ) : (
            <p className="faint">No run before it passed.</p>
          )}
          <RunCard title="First bad run" run={first_bad} step={wrong} />
        </div>
      )}
    </details>
  );
}

function RunCard({
  title,
  run: { job_id, due, status, outcome },
  step,
}: {
  title: string;
  run: BoardRun;
  step?: StepEntry;
}): ReactNode {
  const view = useRead('job_view', job_id ? { job_id } : undefined).value;
  return (
    <article className={`run ${STATES[status][1]}`} aria-label={title}>
      <header className="line">
        <h3>{job_id ? <a href={step ? stepLink(job_id, step.id) : jobLink(job_id)}>{title}</a> : title}</h3>
        <span className="faint grow">{fullTime(due)}</span>
        <Badge look={STATES[status]} />
      </header>
      {job_id && step && view && view.screens.length > 0 && (
        <div className="stage">
          <StepScreen job={job_id} step={step} when="after" />
        </div>
      )}
      {step ? (
        <div>
          <p className="cut">
            <span className="faint">At {step.label}:</span> {step.title}
          </p>
          {!step.check && <p className="clamp">{step.summary}</p>}
        </div>
      ) : (
        <p className="clamp">{view?.outcome ?? outcome}</p>
      )}
      {view && <CheckList checks={view.checks} />}
    </article>
  );
}
