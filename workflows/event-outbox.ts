import { condition } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import type { Entry } from '../activities/job-activities.js';
import type { EventBody } from '../domain/job/event.js';
import { outboxId } from '../domain/job/job.js';

const BATCH = 100;

/** Writes the workflow's own events to the black box, in order and beside the step in progress. */
export class EventOutbox {
  private readonly pending: Entry[] = [];
  private deliveries = 0;

  constructor(
    private readonly job: string,
    private readonly counter: { entries: number },
    private readonly record: Activities['record'],
  ) {}

  get isEmpty(): boolean {
    return this.pending.length === 0 && this.deliveries === 0;
  }

  add(body: EventBody, id = outboxId(++this.counter.entries)): void {
    this.pending.push({ id, body });
  }

  /** Other work that must be done before the run ends or continues as new. */
  include(delivery: Promise<unknown>): void {
    this.deliveries++;
    void delivery.finally(() => this.deliveries--);
  }

  /** Runs for as long as the workflow does. */
  async pump(): Promise<never> {
    for (;;) {
      await condition(() => this.pending.length > 0);
      const entries = this.pending.slice(0, BATCH);
      await this.record({ job: this.job, entries });
      this.pending.splice(0, entries.length);
    }
  }

  async drain(): Promise<void> {
    while (!this.isEmpty) await condition(() => this.isEmpty);
  }
}
