import type { ReactNode } from 'react';
import type { Fleet } from '../../../domain/dashboard/views.js';
import { plural } from '../../../domain/text/format.js';

const TONES = { up: 'good', draining: 'wary', away: 'bad' };

export function HostList({ hosts }: Required<Pick<Fleet, 'hosts'>>): ReactNode {
  return (
    <section aria-label="Hosts">
      <h2 className="rubric">Hosts</h2>
      <ul className="machines">
        {hosts.map(({ name, state, labels, jobs, capacity }) => (
          <li key={name} className="machine card">
            <div className="facts">
              <div className="line">
                <h3 className="cut grow">{name}</h3>
                <span className={`link-state ${TONES[state]}`}>{state}</span>
              </div>
              <p className="faint cut">
                {[capacity ? `${jobs} of ${plural(capacity, 'job')}` : plural(jobs, 'job'), ...labels].join(' · ')}
              </p>
            </div>
          </li>
        ))}
      </ul>
    </section>
  );
}
