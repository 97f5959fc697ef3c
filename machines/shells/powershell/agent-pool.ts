import { CheckrideError, isKind, noAnswer } from '../../../domain/errors.js';
import { oneLine } from '../../../domain/text/format.js';
import { within } from '../../../host/primitives/waiting.js';
import type { Transport } from '../transport.js';
import { Agent } from './agent.js';
import type { Fields, Reply } from './wire.js';

export interface Call {
  /** Completes "Could not …". */
  purpose: string;
  signal: AbortSignal;
  /** It reads a whole file, so it may take any time. */
  isLong?: boolean;
}

const MOST_IDLE = 2;
const IDLE_MS = 60_000;
// Well inside the run time and the memory that WinRM allows a shell.
const LIFETIME_MS = 30 * 60_000;
const SILENCE_MS = 5 * 60_000;

/** Gives each call an agent to itself. Every request is safe to repeat. */
export class AgentPool {
  private readonly idle = new Map<Agent, NodeJS.Timeout>();
  private readonly busy = new Set<Agent>();

  constructor(
    private readonly transport: Transport,
    readonly machine: string,
    /** False for a transport that needs all of a program's input before it starts the program. */
    readonly keepsAgents: boolean,
  ) {}

  async call(name: string, fields: Fields, call: Call): Promise<Reply> {
    call.signal.throwIfAborted();
    const request = { call: name, ...fields };
    const kept = this.takeIdle();
    const onFresh = (): Promise<Reply> => this.ask(new Agent(this.transport, this.machine), request, call);
    // A kept agent may have died unnoticed, which says nothing about the machine.
    const reply = await (kept
      ? this.ask(kept, request, call).catch((error: unknown) => {
          if (call.signal.aborted || !isKind(error, 'unreachable')) throw error;
          return onFresh();
        })
      : onFresh());
    const cause = oneLine(reply.text('error'));
    if (cause === '') return reply;
    throw new CheckrideError(
      reply.flag('passing') ? 'unreachable' : 'machine',
      `Could not ${call.purpose} on ${this.machine}: ${cause}`,
    );
  }

  disconnect(): void {
    for (const agent of [...this.idle.keys(), ...this.busy]) this.retire(agent);
    this.transport.disconnect();
  }

  private async ask(agent: Agent, request: Fields, { signal, isLong }: Call): Promise<Reply> {
    this.busy.add(agent);
    try {
      const asked = agent.ask(request, !this.keepsAgents, signal);
      const reply = await (isLong ? asked : within(SILENCE_MS, asked));
      if (!reply) throw noAnswer(`PowerShell on ${this.machine} stopped answering.`);
      if (this.keepsAgents) this.keep(agent);
      return reply;
    } catch (error) {
      agent.stop();
      throw error;
    } finally {
      this.busy.delete(agent);
    }
  }

  private keep(agent: Agent): void {
    if (this.idle.size >= MOST_IDLE || Date.now() - agent.born > LIFETIME_MS) agent.stop();
    else this.idle.set(agent, setTimeout(() => this.retire(agent), IDLE_MS).unref());
  }

  private takeIdle(): Agent | undefined {
    for (const [agent, timer] of [...this.idle].reverse()) {
      clearTimeout(timer);
      this.idle.delete(agent);
      if (agent.isAlive) return agent;
    }
    return undefined;
  }

  private retire(agent: Agent): void {
    clearTimeout(this.idle.get(agent));
    this.idle.delete(agent);
    agent.stop();
  }
}
