// The two orders that cannot be taken back.
import type { ReactNode } from 'react';
import type { JobView } from '../../../domain/dashboard/views.js';
import { useActor, useRead } from '../engine/hooks.js';
import { Dialog, fieldOf } from '../parts/dialog.js';
import { Loading } from '../parts/notices.js';
import { jobLink } from '../route.js';

export function CancelDialog({ job, onClose }: { job: string; onClose: () => void }): ReactNode {
  const actor = useActor();
  const cancel = async (): Promise<void> => {
    if (await actor.act('job_control', { job_id: job, action: 'cancel' })) onClose();
  };
  return (
    <Dialog
      title="Cancel this job?"
      verb="Cancel the job"
      dismiss="Let it run"
      isDangerous
      actor={actor}
      onSubmit={cancel}
      onClose={onClose}
    >
      <p>Its present command is killed, and its clean-up steps run.</p>
    </Dialog>
  );
}

export function RewindDialog({ view: { job_id, pilot }, onClose }: { view: JobView; onClose: () => void }): ReactNode {
  const actor = useActor();
  const { value, error } = useRead('job_checkpoints', { job_id });
  const last = value?.checkpoints.at(-1);
  const rewind = async (form: FormData): Promise<void> => {
    const input = { job_id, to: fieldOf(form, 'to') ?? '', steer: fieldOf(form, 'steer'), confirm: true };
    const started = await actor.act('job_rewind', input);
    if (started) location.hash = jobLink(started.job_id);
  };
  return (
    <Dialog
      title="Rewind this job"
      verb={last && 'Restore and run'}
      isDangerous
      actor={actor}
      onSubmit={rewind}
      onClose={onClose}
    >
      {!value && <Loading error={error} />}
      {value && !last && (
        <p>
          It has no checkpoint. Add <code>checkpoints: true</code> or a <code>snapshot</code> step to its plan, and run
          it again.
        </p>
      )}
      {last && (
        <>
          <p>A new job restores the VMs and goes on from a checkpoint. Their present state is discarded.</p>
          <label>
            Checkpoint
            <select name="to" defaultValue={last.to}>
              {value?.checkpoints.map(({ to, label }) => (
                <option key={to} value={to}>
                  {label}
                </option>
              ))}
            </select>
          </label>
          {pilot && (
            <label>
              What should the pilot do differently?
              <textarea name="steer" rows={2} />
            </label>
          )}
        </>
      )}
    </Dialog>
  );
}
