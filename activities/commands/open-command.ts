import { describeOutput, writeOutput } from '../../blackbox/output.js';
import { outputPath, type Channel, type CommandEnd, type EventOf, type Exit } from '../../domain/job/event.js';
import type { OpenCommand } from '../../domain/job/summary.js';
import type { Ending } from '../../domain/text/masker.js';
import { abortAfter } from '../../host/primitives/waiting.js';
import type { Machine } from '../../machines/machine.js';
import type { Commands, Look } from '../../machines/shell.js';
import { createHostCommands } from '../../machines/shells/host/index.js';
import type { JobRuntime } from '../job-runtime.js';
import { keepHidden } from './real-output.js';

export type EndedCommand = EventOf<'command.ended'>;

const CHANNELS = ['stdout', 'stderr'] as const;
const CALL_MS = 60_000;

export function endOfExit({ code, line, unfinished, output_lost }: Exit): CommandEnd {
  return { state: 'exited', code, line, unfinished, output_lost };
}

/** Where a command runs: on the named machine, or on the host. */
export class CommandSite {
  readonly machine?: Machine;
  readonly commands: Commands;

  constructor(
    readonly job: JobRuntime,
    machine: string | undefined,
  ) {
    this.machine = machine === undefined ? undefined : job.machine(machine);
    this.commands =
      this.machine?.shell.commands ?? createHostCommands(job.home.path('host-commands'), job.secrets.callerEnvironment);
  }

  get name(): string {
    return this.machine?.name ?? 'the host';
  }

  /** The operation id in full, which names the command's folder. */
  idOf(command: string): string {
    return `${this.job.spec.id}-${command}`;
  }

  /** A folder that stays behind costs the guest a little space, and is no reason to fail a step. */
  discard(command: string): Promise<void> {
    return this.commands.discard(this.idOf(command), abortAfter(CALL_MS)).catch(() => undefined);
  }
}

/** A command that has been prepared and has not ended. Copies its output into the black box, masked. */
export class CommandTail {
  /** The end of the last look, which was held back because it may be the start of a secret. */
  private held: Record<Channel, Buffer> = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };

  constructor(
    readonly site: CommandSite,
    readonly open: OpenCommand,
  ) {}

  get id(): string {
    return this.site.idOf(this.open.command);
  }

  /** Looks until it has caught up with the output. `grew` says whether there was any. */
  async look(waitMs: number, signal: AbortSignal): Promise<Look & { grew: boolean }> {
    for (let grew = false, wait = waitMs; ; wait = 0) {
      const offsetOf = (channel: Channel): number => this.open.output[channel].read + this.held[channel].length;
      const look = await this.site.commands.look(
        this.id,
        { stdout: offsetOf('stdout'), stderr: offsetOf('stderr') },
        wait,
        signal,
      );
      grew ||= look.stdout.length + look.stderr.length > 0;
      for (const channel of CHANNELS) await this.store(channel, look[channel], 'open');
      if (!look.more) return { ...look, grew };
    }
  }

  /** Kills the command and takes the rest of its output. One that had already exited keeps its exit code. */
  async halt(signal: AbortSignal): Promise<CommandEnd> {
    if (await this.site.machine?.isOff()) return { state: 'powered_off' };
    await this.site.commands.kill(this.id, signal);
    const look = await this.look(0, signal);
    return look.state === 'exited' && !look.signalled ? endOfExit(look) : { state: 'killed' };
  }

  async close(end: CommandEnd): Promise<EndedCommand> {
    const { recorder } = this.site.job;
    const { op, command, output } = this.open;
    for (const channel of CHANNELS)
      await this.store(channel, Buffer.alloc(0), end.state === 'exited' ? 'complete' : 'cut');
    const stdout = await describeOutput(recorder.folder, outputPath(command, 'stdout'), output.stdout.end);
    const stderr = await describeOutput(recorder.folder, outputPath(command, 'stderr'), output.stderr.end);
    return recorder.commit(`${command}/command/ended`, { type: 'command.ended', op, command, end, stdout, stderr });
  }

  private async store(channel: Channel, fresh: Buffer, ending: Ending): Promise<void> {
    const { recorder, secrets } = this.site.job;
    const { op, command, output } = this.open;
    const input = this.held[channel].length === 0 ? fresh : Buffer.concat([this.held[channel], fresh]);
    const { bytes, hidden, consumed } = secrets.masker.chunk(input, ending);
    if (consumed > 0) {
      const { end: start, read } = output[channel];
      await writeOutput(recorder.folder, outputPath(command, channel), start, bytes);
      if (hidden.length > 0) keepHidden(this.site.job, command, channel, start, hidden);
      // The event moves the offsets, and `read` stops short of what is held, so a new worker reads that part again.
      const range = { start, end: start + bytes.length, read: read + consumed, masked: hidden.length > 0 || undefined };
      recorder.append(`${command}/${channel}/${start}`, { type: 'command.output', op, command, channel, ...range });
    }
    this.held[channel] = Buffer.from(input.subarray(consumed));
  }
}
