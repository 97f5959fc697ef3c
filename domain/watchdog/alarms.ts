// What the watchdog can find, and what it writes to the black box when it does.
import type { IssueClass } from '../inspector/issues.js';

export const CAUSES = {
  no_progress: { class: 'product', title: 'No progress' },
  prompt: { class: 'plan', title: 'A command waits on a prompt' },
  session_0: { class: 'plan', title: 'A GUI program was started in session 0' },
  loop: { class: 'pilot', title: 'The pilot repeats itself' },
  oscillation: { class: 'pilot', title: 'The pilot goes back and forth' },
  kernel_panic: { class: 'environment', title: 'Kernel panic' },
  crash_screen: { class: 'environment', title: 'Crash screen' },
  boot_failure: { class: 'environment', title: 'The guest cannot boot' },
  unresponsive: { class: 'environment', title: 'The machine has stopped answering' },
  disk_full: { class: 'environment', title: "The machine's disk is full" },
  vm_died: { class: 'infrastructure', title: 'The VM died' },
  vm_paused: { class: 'infrastructure', title: 'The VM was paused' },
  host_disk_full: { class: 'infrastructure', title: "The host's disk is full" },
} as const satisfies Record<string, { class: IssueClass; title: string }>;

export type Cause = keyof typeof CAUSES;

/** `noted` only names a cause, `nudged` tells the pilot, and `blocked` holds the job. */
export type Stage = 'noted' | 'nudged' | 'blocked';

export interface Finding {
  cause: Cause;
  machine?: string;
  /** The execution of a step that it befell. */
  op?: string;
  expected: string;
  observed: string;
  advice: string;
}

export interface Alarm extends Finding {
  /** The same at each stage. */
  alarm: string;
  stage: Stage;
  /** A picture of the screen, relative to the black box. */
  frame?: string;
}

export type WatchdogEvent =
  | ({ type: 'watchdog.alarm' } & Alarm)
  /** The cause has `passed`, its step has `ended`, or it was `dismissed` by someone who told the job to go on. */
  | { type: 'watchdog.cleared'; alarm: string; reason: 'passed' | 'ended' | 'dismissed'; by?: string };

/** These are about one step. The others are about a machine, the pilot or the host. */
export const OF_A_STEP: readonly Cause[] = ['no_progress', 'prompt', 'session_0'];

/** One fault, however often it is seen. */
export function subjectOf({ cause, machine, op }: Pick<Finding, 'cause' | 'machine' | 'op'>): string {
  return JSON.stringify([cause, machine, OF_A_STEP.includes(cause) && op]);
}

/** The cause and what was seen. */
export function nameAlarm({ cause, observed }: Pick<Finding, 'cause' | 'observed'>): string {
  return `${CAUSES[cause].title}: ${observed}`;
}

export function explainAlarm(finding: Finding): string {
  return `${nameAlarm(finding)} ${finding.advice}`;
}

export function hostDiskFull(folder: string): Finding {
  return {
    cause: 'host_disk_full',
    expected: 'Room for the evidence.',
    observed: `There is no space left for ${folder}.`,
    advice: 'Free some, and the job goes on by itself. Nothing is lost, and commands in guests keep running.',
  };
}
