import { useEffect, useLayoutEffect, useState, type ReactNode } from 'react';
import type { Viewer } from '../../domain/dashboard/views.js';
import { askViewer } from './engine/calls.js';
import { SeatContext, useConnection } from './engine/hooks.js';
import { live } from './engine/live.js';
import { FleetPage } from './fleet/fleet-page.js';
import { MachinePage } from './fleet/machine-page.js';
import { JobPage } from './job/job-page.js';
import { JobsPage } from './jobs/jobs-page.js';
import { Empty, Notice } from './parts/notices.js';
import { useRoute, type Route } from './route.js';
import { SchedulesPage } from './schedules/schedules-page.js';
import { SignIn } from './sign-in.js';
import { TopBar } from './top-bar.js';

const PROJECT = 'checkride.project';

export function App({ first }: { first?: Viewer }): ReactNode {
  const route = useRoute();
  const connection = useConnection();
  const viewer = useViewer(first, connection.state === 'down');
  // The page stays in its project, whichever is opened later.
  const [chosen, setChosen] = useState(sessionStorage.getItem(PROJECT) ?? first?.projects[0]?.project);
  const project = (viewer?.projects.find((each) => each.project === chosen) ?? viewer?.projects[0])?.project;
  useLayoutEffect(() => live.enter(project), [project]);
  const choose = (next: string): void => {
    sessionStorage.setItem(PROJECT, next);
    setChosen(next);
  };
  if (connection.state === 'denied') return <SignIn why={connection.why} />;
  return (
    <SeatContext value={{ actor: viewer?.actor ?? '', mayWrite: viewer?.may_write ?? false, project }}>
      <TopBar section={route.parts[0] ?? ''} viewer={viewer} project={project} onProject={choose} />
      <main key={project}>
        {connection.state === 'down' && (
          <Notice tone="wary" title="The engine is down">
            Run <code>checkride up</code>. This page then goes on where it stopped. VMs and their commands keep running.
          </Notice>
        )}
        <Page route={route} />
      </main>
    </SeatContext>
  );
}

function Page({ route: { parts, query } }: { route: Route }): ReactNode {
  const [section, id, , step] = parts;
  if (!section) return <FleetPage />;
  if (section === 'machines' && id) return <MachinePage key={id} name={id} />;
  if (section === 'jobs') return id ? <JobPage key={id} job={id} stepId={step} /> : <JobsPage query={query} />;
  if (section === 'schedules') return <SchedulesPage />;
  return (
    <Empty title="There is no such page">
      Go to <a href="#/">the fleet</a>.
    </Empty>
  );
}

/** Asked again when the engine comes back. */
function useViewer(first: Viewer | undefined, isDown: boolean): Viewer | undefined {
  const [viewer, setViewer] = useState(first);
  useEffect(() => {
    if (isDown) return () => void askViewer().then((next) => next && setViewer(next));
  }, [isDown]);
  return viewer;
}
