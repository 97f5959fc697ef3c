// A job as JUnit XML: one test case for each step and check that ran.
import type { EventOf } from '../domain/event.js';
import { stepLabel } from '../domain/plan/plan.js';
import type { JobStatus } from '../domain/status.js';
import { printable } from '../domain/text.js';
import { readEvents } from './events.js';
import { siblingFolder } from './family.js';

interface Case {
  classname: string;
  name: string;
  ms: number;
  problem?: { tag: 'failure' | 'error'; message: string };
  output?: string;
}

export function junitReport(folder: string, status: JobStatus): string {
  const cases = casesOf(folder, status);
  // A job can also end badly between steps, and a report must never look green then.
  if (status.status !== 'SUCCESS' && !cases.some(({ problem }) => problem)) {
    cases.push({
      classname: status.name,
      name: 'job',
      ms: 0,
      problem: { tag: 'error', message: `${status.status}: ${status.outcome}` },
    });
  }
  const count = (tag: string): number => cases.filter(({ problem }) => problem?.tag === tag).length;
  const totals = attributes({
    name: status.name,
    tests: cases.length,
    failures: count('failure'),
    errors: count('error'),
    time: cases.reduce((sum, { ms }) => sum + ms, 0) / 1000,
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${totals}>`,
    `  <testsuite${totals}${attributes({ id: status.job_id })}>`,
    ...cases.map(formatCase),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

/** A child's cases are classed under its name. */
function casesOf(folder: string, status: Pick<JobStatus, 'name' | 'status'>): Case[] {
  // A step that was executed again, after a confirmation or a retry, counts by its last execution.
  const byPath = new Map<string, Case[]>();
  for (const event of readEvents(folder)) {
    if (event.type === 'step.ended' && event.by === undefined) byPath.set(event.path, [caseOf(event, status)]);
    if (event.type === 'step.healed') for (const each of byPath.get(event.path) ?? []) each.problem = undefined;
    if (event.type !== 'child.ended') continue;
    const child = { name: `${status.name}.${event.name}`, status: event.status };
    byPath.set(event.child, casesOf(siblingFolder(folder, event.child), child));
  }
  return [...byPath.values()].flat();
}

function caseOf({ path, title, ms, outcome }: EventOf<'step.ended'>, status: Pick<JobStatus, 'name' | 'status'>): Case {
  const { check, data } = outcome;
  const tag = outcome.status === 'failed' ? 'failure' : 'error';
  const isFine = outcome.status === 'ok' || status.status === 'SUCCESS';
  return {
    classname: `${status.name}.${check ? 'checks' : 'steps'}`,
    name: check?.name ?? `${stepLabel(path)}: ${title}`,
    ms,
    problem: isFine ? undefined : { tag, message: outcome.summary },
    output: [check?.actual, data?.stdout, data?.stderr].filter((text) => typeof text === 'string').join(''),
  };
}

function formatCase({ classname, name, ms, problem, output }: Case): string {
  const failure =
    problem && `<${problem.tag}${attributes({ message: problem.message })}>${escape(problem.message)}</${problem.tag}>`;
  const printed = output && `<system-out>${escape(output)}</system-out>`;
  return `    <testcase${attributes({ classname, name, time: ms / 1000 })}>${failure ?? ''}${printed ?? ''}</testcase>`;
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escape(String(value))}"`)
    .join('');
}

function escape(text: string): string {
  const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
  return printable(text).replace(/[&<>"]/g, (character) => entities[character] ?? '');
}
