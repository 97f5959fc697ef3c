import type { Context } from 'hono';
import { html } from 'hono/html';
import { printable } from '../domain/text.js';
import { listJobs } from '../operations/jobs/list.js';
import type { Session } from '../operations/session.js';

const STYLE = `:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { margin: 2rem } table { border-collapse: collapse; width: 100% }
th, td { padding: .5rem .75rem; border-bottom: 1px solid #8884; text-align: left; vertical-align: top }
code { white-space: nowrap } .SUCCESS { color: #1a9850 } .FAILED { color: #e5484d } .BLOCKED { color: #c77700 }`;

/** A read-only list of the latest jobs, which reloads itself. */
export async function jobsPage(context: Context, session: Session): Promise<Response> {
  const rows = (await listJobs(session, { limit: 100 })).map(
    (job) =>
      html`<tr>
        <td><code>${job.job_id}</code></td>
        <td class="${job.status}"><b>${job.status}</b></td>
        <td>${printable(job.scope)}</td>
        <td>${printable(job.outcome)}</td>
      </tr>`,
  );
  const table = html`<table>
    <tr>
      <th>Job</th>
      <th>Status</th>
      <th>Scope</th>
      <th>Outcome</th>
    </tr>
    ${rows}
  </table>`;
  context.header('Content-Security-Policy', "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'");
  context.header('Referrer-Policy', 'no-referrer');
  return context.html(
    html`<!doctype html>
      <html lang="en">
        <meta charset="utf-8" /><meta http-equiv="refresh" content="5" /><title>Checkride</title
        ><style>
          ${STYLE}
        </style>
        <h1>Jobs</h1>
        ${rows.length > 0 ? table : html`<p>No jobs yet. Start one with <code>checkride run PLAN</code>.</p>`}
      </html>`,
  );
}
