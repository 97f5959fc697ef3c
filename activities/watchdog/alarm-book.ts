// Writes alarms to the black box, and tells the workflow of those that hold the job. Nothing else that the watchdog does
// reaches Temporal.
import { randomUUID } from 'node:crypto';
import { framePath, writeFrame } from '../../blackbox/frames.js';
import type { JobMessage } from '../../domain/job/messages.js';
import { explainAlarm, type Alarm, type Finding, type Stage } from '../../domain/watchdog/alarms.js';
import type { OpenAlarm } from '../../domain/watchdog/log.js';
import type { Shot } from '../../machines/screen/display-view.js';
import type { JobRuntime } from '../job-runtime.js';

export interface Messenger {
  send(message: JobMessage): Promise<boolean>;
}

export class AlarmBook {
  /** The alarms of which this worker has told the workflow. A new worker tells again, and the message id makes that once. */
  private readonly told = new Set<string>();

  constructor(
    private readonly job: JobRuntime,
    private readonly messenger: Messenger,
  ) {}

  get open(): OpenAlarm[] {
    return this.job.recorder.summary.watch.alarms;
  }

  /** With `known`, takes that alarm to a new stage. */
  async raise(finding: Finding, stage: Stage, { known, shot }: { known?: Alarm; shot?: Shot } = {}): Promise<void> {
    const { recorder, secrets } = this.job;
    if (recorder.summary.ending) return;
    const { cause, machine, op, expected, advice } = finding;
    const alarm = known?.alarm ?? randomUUID();
    const observed = secrets.masker.text(finding.observed);
    const frame = shot && machine !== undefined ? this.keep(shot, alarm, machine, op) : undefined;
    const facts = { alarm, stage, cause, machine, op, expected, observed, advice, frame };
    await recorder.commit(`alarm/${alarm}/${stage}`, { type: 'watchdog.alarm', ...facts });
    await this.tell();
  }

  /** The workflow hears first: a worker that dies in between finds the alarm open, and clears it again. */
  async clear({ alarm, stage }: Alarm, reason: 'passed' | 'ended'): Promise<void> {
    const { recorder, spec } = this.job;
    if (stage === 'blocked')
      await this.messenger.send({ type: 'all_clear', id: `${alarm}/clear`, job: spec.id, alarm });
    if (!recorder.summary.ending)
      await recorder.commit(`alarm/${alarm}/cleared`, { type: 'watchdog.cleared', alarm, reason });
  }

  async tell(): Promise<void> {
    for (const open of this.open.filter(({ alarm, stage }) => stage === 'blocked' && !this.told.has(alarm))) {
      const { alarm, cause } = open;
      const reason = explainAlarm(open);
      await this.messenger.send({ type: 'alarm', id: alarm, job: this.job.spec.id, alarm, cause, reason });
      this.told.add(alarm);
    }
  }

  private keep({ png, ...frame }: Shot, alarm: string, machine: string, op = 'watchdog'): string {
    const { recorder } = this.job;
    const path = framePath(frame.sha256);
    writeFrame(recorder.folder, frame.sha256, png);
    const facts = { op, machine, epoch: this.job.epochOf(machine), name: 'alarm', path, ...frame };
    recorder.append(`alarm/${alarm}/frame/${frame.frame_id}`, { type: 'frame', ...facts });
    return path;
  }
}
