import type { ReactNode } from 'react';
import { useWatched } from '../engine/hooks.js';
import { Empty, Loading } from '../parts/notices.js';
import { useTitle } from '../route.js';
import { MachineFacts, MachineScreen } from './machine-card.js';

export function MachinePage({ name }: { name: string }): ReactNode {
  const { value: fleet, error } = useWatched('fleet', {});
  useTitle(name);
  if (!fleet) return <Loading error={error} />;
  const machine = fleet.machines.find((each) => each.name === name);
  if (!machine)
    return (
      <Empty title={`This project has no machine “${name}”`}>
        See <a href="#/">the fleet</a>.
      </Empty>
    );
  return (
    <div className="page narrow">
      <h1>{name}</h1>
      <section className="machine card" aria-label="Screen">
        <div className="stage large">
          <MachineScreen machine={machine} size="full" />
        </div>
        <MachineFacts machine={machine} />
      </section>
    </div>
  );
}
