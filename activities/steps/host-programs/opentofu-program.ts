import type { StackSpec } from '../../../domain/providers/specs.js';
import type { MachineSpec } from '../../../domain/machine/machine.js';
import { forgetAddress, storeAddress } from '../../../machines/providers/opentofu/address.js';
import { askProgram, outputOf, requireProgram, runProgram, type HostProgram } from '../../commands/host-program.js';
import type { EndedCommand } from '../../commands/open-command.js';
import type { StepContext } from '../../step-context.js';
import { entryOf, variablesOf } from './host-code.js';

export type Outputs = Record<string, { sensitive: boolean; value: unknown } | undefined>;

// Interrupted, it lets the calls under way finish and saves its state. Killed, it forgets what it has made.
const GRACE_MS = 15 * 60_000;

/** Runs `tofu` in one stack's folder. */
export class OpenTofu {
  readonly stack: StackSpec;
  /** The `-var` and `-var-file` options. */
  readonly variables: string[];
  private readonly env: Record<string, string>;

  constructor(
    private readonly context: StepContext,
    readonly name: string,
    inputs?: Record<string, string>,
  ) {
    this.stack = entryOf(context.job.spec.site.host_tools?.opentofu, name, 'opentofu');
    const { args, env } = variablesOf(context, this.stack, inputs, 'TF_VAR_');
    this.variables = args;
    this.env = { TF_IN_AUTOMATION: '1', ...env };
  }

  /** The job's machines that this stack makes. */
  get members(): MachineSpec[] {
    return Object.values(this.context.job.spec.site.machines).filter(({ opentofu }) => opentofu?.stack === this.name);
  }

  run(name: string, command: string, ...args: string[]): Promise<EndedCommand> {
    return runProgram(this.context, this.program([command, '-input=false', '-no-color', ...args]), name);
  }

  /** Not recorded: `-json` shows sensitive values in clear. */
  async ask<Answer>(command: string, ...args: string[]): Promise<Answer> {
    const answer = await askProgram(this.context, this.program([command, '-no-color', '-json', ...args]));
    return JSON.parse(outputOf(this.context, answer, `run tofu ${command} for ${this.name}`)) as Answer;
  }

  /** Reads the outputs, and gives each member the address in its own, or none if that is gone. */
  async locate(): Promise<Outputs> {
    const outputs = await this.ask<Outputs>('output');
    for (const { key, opentofu } of this.members) {
      const folder = this.context.job.home.machineFolder(key);
      const value = opentofu && Object.hasOwn(outputs, opentofu.output) ? outputs[opentofu.output]?.value : undefined;
      if (!opentofu || value === undefined || value === null) forgetAddress(folder);
      else storeAddress(folder, opentofu, value);
    }
    return outputs;
  }

  private program(args: string[]): HostProgram {
    const words = [requireProgram(this.context, 'tofu'), ...args];
    return { words, cwd: this.stack.dir, env: this.env, graceMs: GRACE_MS };
  }
}
