// Judges one open command: is it working, and if not, what is it waiting for?
import { readTail } from '../../blackbox/output.js';
import { NO_SPACE } from '../../domain/inspector/diagnosis.js';
import { outputPath } from '../../domain/job/event.js';
import type { OpenCommand } from '../../domain/job/summary.js';
import { traitOf } from '../../domain/steps/traits.js';
import { formatDuration } from '../../domain/text/duration.js';
import { clipStart, oneLine, printable } from '../../domain/text/format.js';
import type { Finding } from '../../domain/watchdog/alarms.js';
import { findings } from '../../domain/watchdog/findings.js';
import type { Thresholds } from '../../domain/watchdog/settings.js';
import { declaredSleepMs, isHiddenWindow, promptIn, repeatedPromptIn } from '../../domain/watchdog/signs.js';
import { fullDiskOf } from '../../domain/watchdog/vitals.js';
import type { JobRuntime } from '../job-runtime.js';
import { Pulse } from './pulse.js';

const TAIL_BYTES = 4096;

export class CommandWatch {
  readonly pulse: Pulse;
  private readonly sleepMs: number;
  private readonly preparedAt: number;
  private bytes: number;
  private hasLooked = false;
  private complaining?: { since: number; last: number };

  constructor(
    private readonly job: JobRuntime,
    private readonly open: OpenCommand,
    private readonly thresholds: Thresholds,
  ) {
    this.pulse = new Pulse(job, thresholds, open.machine, open.command);
    this.bytes = this.printed;
    this.preparedAt = Date.parse(job.recorder.find(`${open.command}/command/prepared`, 'command.prepared')?.at ?? '');
    const action = job.recorder.find(`${open.op}/started`, 'step.started')?.action;
    const isWindows = open.machine !== undefined && job.machineSpec(open.machine).shell?.os === 'windows';
    this.sleepMs = isWindows && action ? declaredSleepMs(traitOf(action, 'script') ?? '') : 0;
  }

  /** `working` only on evidence. With none either way it is `undefined`, and an alarm then stays as it is. */
  async examine(now: number): Promise<Finding | 'working' | undefined> {
    const { pulse, thresholds } = this;
    // Most commands end young, and a probe would cost their machine more than they do.
    if (Math.abs(Date.now() - this.preparedAt) < thresholds.tickMs / 2) return undefined;
    const hasGrown = this.printed !== this.bytes;
    this.bytes = this.printed;
    if (hasGrown) pulse.beat();
    else await pulse.take(now);
    // A new worker must first hear what the command was saying, or it would take a busy one for a healthy one.
    const complaint = hasGrown || !this.hasLooked ? await this.judgeOutput(now) : undefined;
    this.hasLooked = true;
    if (complaint) {
      this.complaining = { since: this.complaining?.since ?? now, last: now };
      return now - this.complaining.since >= thresholds.confirmMs ? complaint : undefined;
    }
    if (hasGrown || now - (this.complaining?.last ?? 0) > 2 * thresholds.confirmMs) this.complaining = undefined;
    return this.judgeQuiet() ?? (pulse.isWorking && !this.complaining ? 'working' : undefined);
  }

  private get printed(): number {
    return this.open.output.stdout.end + this.open.output.stderr.end;
  }

  /** Output is a sign of life, unless it only says again and again why there is none. */
  private async judgeOutput(now: number): Promise<Finding | undefined> {
    const tails = this.tails();
    const question = tails.map(repeatedPromptIn).find(Boolean);
    if (question) return findings.askingAgain(this.open, question);
    if (!NO_SPACE.test(this.newestTail().slice(-300))) return undefined;
    const vitals = await this.pulse.take(now);
    const mount = vitals && fullDiskOf(vitals);
    return mount === undefined ? undefined : findings.diskFull(this.open, mount);
  }

  private judgeQuiet(): Finding | undefined {
    const { open, pulse, thresholds } = this;
    const { vitals } = pulse;
    const [idleMs, ownIdleMs] = [pulse.idleMs - this.sleepMs, pulse.ownIdleMs - this.sleepMs];
    if (!vitals || ownIdleMs < thresholds.confirmMs) return undefined;
    const hidden = vitals.processes.find(isHiddenWindow);
    if (hidden) return findings.hiddenWindow(open, hidden.name);
    const tail = this.newestTail();
    const reader = vitals.processes.find(({ mark }) => mark === 'terminal');
    if (reader) return findings.prompt(open, promptIn(tail) ?? lastLine(tail), reader.name);
    if (idleMs < thresholds.confirmMs) return undefined;
    const mount = fullDiskOf(vitals);
    if (mount !== undefined) return findings.diskFull(open, mount);
    const question = promptIn(tail);
    if (question !== undefined) return findings.prompt(open, question);
    if (idleMs < thresholds.stallMs) return undefined;
    // Too weak a sign for an early alarm, but the likeliest reason for a stall.
    if (/[:>] ?$/.test(tail.slice(-2))) return findings.prompt(open, lastLine(tail));
    const programs = [...new Set(vitals.processes.map(({ name }) => name))];
    return findings.idleCommand(open, formatDuration(pulse.idleMs), programs, lastLine(tail));
  }

  private tails(): string[] {
    const { command, output } = this.open;
    return (['stdout', 'stderr'] as const).map((channel) => {
      const bytes = output[channel].end;
      if (bytes === 0) return '';
      return readTail(this.job.recorder.folder, { path: outputPath(command, channel), bytes }, TAIL_BYTES);
    });
  }

  private newestTail(): string {
    const [stdout = '', stderr = ''] = this.tails();
    return this.job.recorder.summary.output === outputPath(this.open.command, 'stderr') ? stderr : stdout || stderr;
  }
}

function lastLine(tail: string): string {
  return clipStart(oneLine(printable(tail).trimEnd().split('\n').at(-1) ?? ''), 150);
}
