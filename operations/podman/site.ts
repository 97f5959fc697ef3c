// Where podman runs: on the host, or inside a machine.
import { execa } from 'execa';
import { badInput, hostFault, machineFault } from '../../domain/errors.js';
import { clipStart, oneLine, printable } from '../../domain/text/format.js';
import { findProgram } from '../../host/primitives/programs.js';
import { requirePodman } from '../../machines/providers/podman/program.js';
import type { Call } from '../call.js';
import { probeMachine } from '../ci/probe.js';
import { ProjectSecrets } from '../jobs/project-secrets.js';
import { loadWorkspace, type Workspace } from '../workspace.js';

const HOST_MS = 40_000;
const LONGEST_ANSWER = 16 * 1024 * 1024;

export class PodmanSite {
  private readonly workspace: Workspace;

  constructor(
    private readonly call: Call,
    private readonly place: { vm_name?: string; elevated?: boolean },
  ) {
    this.workspace = loadWorkspace(call.session);
    if (place.elevated && place.vm_name === undefined)
      throw badInput('"elevated" goes only with "vm_name". Nothing is run as root on the host.');
  }

  /** Runs a program that changes nothing, and returns its masked output. `both` takes standard error too. */
  ask(words: [string, ...string[]], { both = false } = {}): Promise<string> {
    const { vm_name, elevated } = this.place;
    if (vm_name === undefined) return this.askHost(words, both);
    const line = words.map((_, index) => `"$WORD_${index}"`).join(' ');
    const env = Object.fromEntries(words.map((word, index) => [`WORD_${index}`, word]));
    const script = both ? `said=$(${line} 2>&1) || { printf %s "$said" >&2; exit 1; }; printf %s "$said"` : line;
    return probeMachine(this.call, vm_name, { script, env, elevated });
  }

  /** The entry of the settings that makes a container of the host a machine. */
  machineOf(id: string, names: string[]): string | undefined {
    return this.entriesOf(id, names)[0]?.[0];
  }

  /** A container of the host that the settings do not name may be another project's. */
  isClosed(id: string, names: string[]): boolean {
    const { session } = this.call;
    const entries = this.entriesOf(id, names);
    if (entries.length === 0) return this.place.vm_name === undefined && Boolean(session.grant ?? session.pin);
    return entries.some(([name, { agents }]) => !session.sees(name, agents));
  }

  private entriesOf(id: string, names: string[]): [string, Workspace['settings']['machines'][string]][] {
    const entries = this.place.vm_name === undefined ? Object.entries(this.workspace.settings.machines) : [];
    return entries.filter(
      ([, { podman }]) => podman && (names.includes(podman.container) || id.startsWith(podman.container)),
    );
  }

  private async askHost([name, ...args]: [string, ...string[]], both: boolean): Promise<string> {
    const { session } = this.call;
    const program = name === 'podman' ? requirePodman(session.environment) : findProgram(name, session.environment);
    if (!program) throw hostFault(`${name} was not found on the host.`);
    const result = await execa(program, args, {
      ...{ env: session.variables, extendEnv: false, stdin: 'ignore', all: true, reject: false },
      ...{ timeout: HOST_MS, maxBuffer: LONGEST_ANSWER },
    });
    const { masker } = new ProjectSecrets(session, this.workspace);
    if (!result.failed) return masker.text((both ? result.all : result.stdout) ?? '');
    const cause = result.isMaxBuffer
      ? 'its answer is past the limit of 16 MiB. Ask for less.'
      : clipStart(oneLine(printable(masker.text(result.stderr || (result.shortMessage ?? '')))), 500);
    throw machineFault(`${name} ${args[0]} failed on the host: ${cause}`);
  }
}
