// How a job ended: its outcome, the command and the lines that decided it, and what kind of news that is.
import type { ReactNode } from 'react';
import type { JobView } from '../../../domain/dashboard/views.js';
import { explainFinding } from '../../../domain/inspector/findings.js';
import { withoutQuote } from '../../../domain/job/failure-words.js';
import { stepLabel } from '../../../domain/plan/step-path.js';
import { jobLink, stepLink } from '../route.js';

export function Cause({ view: { outcome, failure, findings = [], last_good_run } }: { view: JobView }): ReactNode {
  const { command, lines = [] } = failure ?? {};
  return (
    <>
      <p>{withoutQuote(outcome, lines)}</p>
      {command !== undefined && (
        <pre className="excerpt">
          <b>$ {command}</b>
          {lines.map((line) => `\n${line}`).join('')}
        </pre>
      )}
      {failure?.child !== undefined && (
        <p>
          <a href={stepLink(failure.child, failure.op)}>Open {stepLabel(failure.path)} of the child job</a>
        </p>
      )}
      {findings.map((finding) => (
        <p key={finding}>
          <strong className="finding">{finding}.</strong> {explainFinding(finding)}{' '}
          {finding === 'regression' && last_good_run && <a href={jobLink(last_good_run)}>{last_good_run}</a>}
        </p>
      ))}
    </>
  );
}
