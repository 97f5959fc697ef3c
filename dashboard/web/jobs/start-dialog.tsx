import { useState, type ReactNode } from 'react';
import { useActor, useRead } from '../engine/hooks.js';
import { Choice } from '../parts/choice.js';
import { Dialog, fieldOf } from '../parts/dialog.js';
import { Failure } from '../parts/notices.js';
import { jobLink } from '../route.js';

export function StartDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [from, setFrom] = useState<'plan' | 'goal'>('plan');
  const { value: { plans, machines } = { plans: [], machines: [] }, error } = useRead('plan_list', {});
  const actor = useActor();
  const start = async (form: FormData): Promise<void> => {
    const lines = (name: string): string[] | undefined => fieldOf(form, name)?.split(/\s*\n\s*/);
    const pairs = lines('vars')?.map((line) => line.split(/\s*=(.*)/s)) ?? [];
    const started = await actor.act('job_start', {
      ...{ plan_path: fieldOf(form, 'plan'), goal: fieldOf(form, 'goal'), vm_name: fieldOf(form, 'machine') },
      // A line with no value goes as it is, so that the engine names it.
      vars: Object.fromEntries(pairs.map(([name = '', value]) => [name, value?.trim() ?? null])) as Record<
        string,
        string
      >,
      checks: lines('checks'),
    });
    if (!started) return;
    onClose();
    location.hash = jobLink(started.job_id);
  };
  return (
    <Dialog title="New job" verb="Start" actor={actor} onSubmit={start} onClose={onClose}>
      <Choice
        label="Start from"
        options={[
          ['plan', 'From a plan'],
          ['goal', 'From a goal'],
        ]}
        value={from}
        onChange={setFrom}
      />
      <Failure error={error} />
      {from === 'plan' ? (
        <label>
          Plan
          <input name="plan" list="plans" required autoComplete="off" placeholder={plans[0] ?? 'install.yaml'} />
          <datalist id="plans">
            {plans.map((plan) => (
              <option key={plan} value={plan} />
            ))}
          </datalist>
        </label>
      ) : (
        <label>
          Goal
          <textarea name="goal" rows={3} required placeholder="Install Acme and create a project called Demo" />
        </label>
      )}
      <label>
        Machine
        <select name="machine">
          {from === 'plan' && <option value="">As the plan says</option>}
          {machines.map((machine) => (
            <option key={machine}>{machine}</option>
          ))}
        </select>
      </label>
      {from === 'plan' ? (
        <label key="vars">
          <span>
            Variables <span className="faint">· one NAME=value a line</span>
          </span>
          <textarea name="vars" className="mono" rows={2} />
        </label>
      ) : (
        <label key="checks">
          <span>
            Checks <span className="faint">· one command a line; they give the verdict</span>
          </span>
          <textarea name="checks" className="mono" rows={2} placeholder="acme --version" />
        </label>
      )}
    </Dialog>
  );
}
