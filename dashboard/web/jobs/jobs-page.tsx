import { ListChecks, Search } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import type { JobState } from '../../../domain/job/job.js';
import { useWatched } from '../engine/hooks.js';
import { Choice } from '../parts/choice.js';
import { Empty, Failure, Loading } from '../parts/notices.js';
import { shift, useTitle } from '../route.js';
import { JobTable } from './job-table.js';

const FILTERS: [JobState | '', string][] = [
  ['', 'All'],
  ['IN_PROGRESS', 'Running'],
  ['BLOCKED', 'Blocked'],
  ['FAILED', 'Failed'],
  ['SUCCESS', 'Passed'],
  ['CANCELLED', 'Cancelled'],
];
const SHOWN = { first: 50, most: 1600 };
const TYPING_MS = 150;

export function JobsPage({ query }: { query: URLSearchParams }): ReactNode {
  const [search, direct] = [query.get('search') ?? '', query.has('direct')];
  const [status] = FILTERS.find(([state]) => state === query.get('status')) ?? [''];
  const [limit, setLimit] = useState(SHOWN.first);
  const [typed, setTyped] = useState(search);
  const { value, error, isStale } = useWatched('job_search', { search, status: status || undefined, direct, limit });
  const filter = (change: Record<string, string>): void => {
    const pairs = Object.entries({ ...Object.fromEntries(query), ...change }).filter(([, each]) => each !== '');
    setLimit(SHOWN.first);
    shift(`#/jobs?${new URLSearchParams(pairs)}`);
  };
  useEffect(() => setTyped(search), [search]);
  useEffect(() => {
    const timer = typed === search ? undefined : setTimeout(() => filter({ search: typed }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, status, direct]);
  useTitle('Jobs');
  return (
    <div className="page">
      <h1>Jobs</h1>
      <div className="filters">
        <label className="search">
          <Search />
          <input
            type="search"
            aria-label="Search jobs"
            placeholder="Search plans, machines, outcomes and ids"
            maxLength={200}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
        <Choice label="Status" options={FILTERS} value={status} onChange={(next) => filter({ status: next })} />
        <label className="tick">
          <input
            type="checkbox"
            checked={direct}
            onChange={({ target }) => filter({ direct: target.checked ? '1' : '' })}
          />
          Direct calls and child jobs
        </label>
      </div>
      {value ? <Failure error={error} /> : <Loading error={error} />}
      <div aria-busy={isStale}>
        {value && value.jobs.length > 0 && <JobTable jobs={value.jobs} />}
        {value?.jobs.length === 0 &&
          (search || status ? (
            <Empty title="No job matches" Icon={Search}>
              Try fewer words, or <a href="#/jobs">see all jobs</a>.
            </Empty>
          ) : (
            <Empty title="No jobs yet" Icon={ListChecks}>
              Start one with New job, or run <code>checkride run PLAN</code>.
            </Empty>
          ))}
      </div>
      {value?.more && (
        <div className="buttons centre">
          {limit < SHOWN.most ? (
            <button onClick={() => setLimit(2 * limit)}>Show more</button>
          ) : (
            <p className="faint">Search to find older jobs.</p>
          )}
        </div>
      )}
    </div>
  );
}
