import { memo, useRef, type ReactNode } from 'react';
import type { StepEntry } from '../../../domain/dashboard/timeline.js';
import { Sign, STEPS } from '../parts/badges.js';
import { StepScreen, useInView } from '../parts/screen.js';
import { stepLink } from '../route.js';
import { moveByKey, useKeptInView, type StepLinkProps } from './step-links.js';

export function FilmStrip({ job, steps, current }: { job: string; steps: StepEntry[]; current?: string }): ReactNode {
  const list = useKeptInView<HTMLOListElement>(current, steps[0]?.id);
  const tabStop = (steps.find(({ id }) => id === current) ?? steps[0])?.id;
  return (
    <ol ref={list} className="film-strip" aria-label="Film strip" onKeyDown={moveByKey}>
      {steps.map((step) => (
        <Cell key={step.id} job={job} step={step} isCurrent={step.id === current} isTabStop={step.id === tabStop} />
      ))}
    </ol>
  );
}

/** A click is best told by what it hit, and any other step by its result. */
export function telling({ pointer }: StepEntry): 'before' | 'after' {
  return pointer ? 'before' : 'after';
}

const Cell = memo(function Cell({ job, step, isCurrent, isTabStop }: StepLinkProps) {
  const [cell, isInView] = useInView<HTMLLIElement>();
  const wasInView = useRef(false);
  wasInView.current ||= isInView;
  return (
    <li ref={cell} data-id={step.id}>
      <a
        href={stepLink(job, step.id)}
        className={STEPS[step.status][1]}
        aria-current={isCurrent ? 'step' : undefined}
        tabIndex={isTabStop ? 0 : -1}
      >
        <span className="stage">
          {wasInView.current && <StepScreen job={job} step={step} when={telling(step)} isSmall />}
        </span>
        <span className="line">
          <Sign look={STEPS[step.status]} />
          <span className="cut">{step.title}</span>
        </span>
      </a>
    </li>
  );
});
