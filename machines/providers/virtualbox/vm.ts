// What the roles of one VirtualBox VM share. It goes by its UUID, or by a plain name if a job makes it.
import { hostFault, machineFault } from '../../../domain/errors.js';
import type { PowerState } from '../../../domain/machine/machine.js';
import { pollUntil, Serial } from '../../../host/primitives/waiting.js';
import type { DriverContext } from '../../context.js';
import { absent } from '../existence-rules.js';
import { OWN_PREFIX } from '../own-names.js';
import { VBoxManageError } from './failure.js';
import { parseVmInfo, parseVmList, UUID, type VmInfo } from './output.js';
import { patiently, vboxManage, type Call } from './vboxmanage.js';

/** Saving, loading or merging moves a VM's whole memory or disk. */
export const LONG_CALL_MS = 30 * 60_000;
export const INACCESSIBLE = '<inaccessible>';

/** Every other state is one between two of these. */
const STATES: Record<string, PowerState> = {
  running: 'running',
  paused: 'paused',
  saved: 'saved',
  'aborted-saved': 'saved',
  poweroff: 'off',
  teleported: 'off',
  // Its process is gone, and only a start changes the word.
  aborted: 'off',
  gurumeditation: 'crashed',
};

const ABSENT = 'absent';

export interface Sighting extends VmInfo {
  state: PowerState;
}

/** By UUID, so that two drivers of one VM take turns too. */
const changes = new Map<string, Serial>();

export class VirtualBoxVm {
  constructor(
    readonly uuid: string,
    readonly context: DriverContext,
  ) {}

  /** Never waits for a change: a snapshot can take minutes, and status must answer meanwhile. */
  async look(): Promise<Sighting> {
    const isNamed = !new RegExp(`^${UUID}$`).test(this.uuid);
    const output = await patiently(() => this.show()).catch((error: unknown) => {
      if (isNamed && error instanceof VBoxManageError && error.isVmUnknown) return ABSENT;
      throw error;
    });
    if (output === undefined) return { ...parseVmInfo(''), state: 'inaccessible' };
    const info = parseVmInfo(output);
    if (output === ABSENT || (!isNamed && info.values.get('name')?.startsWith(OWN_PREFIX.trash)))
      return { ...parseVmInfo(''), state: ABSENT };
    const state = stateOf(info);
    if (state) return { ...info, state };
    throw hostFault(
      `VBoxManage printed no state for "${this.context.name}". Check \`VBoxManage showvminfo ${this.uuid}\`.`,
    );
  }

  /** Waits out a change that someone else began, such as a worker that has since died. */
  async settled(): Promise<Sighting> {
    const seen = await pollUntil(
      async () => {
        const sighting = await this.look();
        return sighting.state !== 'changing' && sighting;
      },
      { forMs: LONG_CALL_MS, firstPauseMs: 100, longestPauseMs: 1000 },
    );
    if (seen?.state === ABSENT) throw absent(this.context.name);
    if (seen && seen.state !== 'inaccessible') return seen;
    const cause = seen
      ? 'is inaccessible: VirtualBox cannot read its settings file. Put its folder back.'
      : `has been between two states for ${LONG_CALL_MS / 60_000} minutes. Look at it in the VirtualBox Manager.`;
    throw machineFault(`"${this.context.name}" ${cause}`);
  }

  /** `verb` completes "VirtualBox could not … NAME". */
  run(args: string[], verb: string, options: Omit<Call, 'doing'> = {}): Promise<string> {
    return vboxManage(this.context.environment, args, { doing: `${verb} "${this.context.name}"`, ...options });
  }

  /** For a call that does nothing if it fails for want of the VM's lock, and so can be tried again. */
  change(args: string[], verb: string, options: Omit<Call, 'doing'> = {}): Promise<string> {
    return patiently(() => this.run(args, verb, options));
  }

  exclusively<Value>(change: () => Promise<Value>): Promise<Value> {
    const turns = changes.get(this.uuid) ?? new Serial();
    changes.set(this.uuid, turns);
    return turns.run(change);
  }

  /** `undefined` for an inaccessible VM, which fails with the same code as a busy one. */
  private async show(): Promise<string | undefined> {
    try {
      return await this.run(['showvminfo', this.uuid, '--machinereadable'], 'read the state of', {
        // It asks many questions, and a late one about a VM that is just stopping can fail.
        suffices: (stdout) => /^hidpointing=/m.test(stdout),
      });
    } catch (error) {
      if (!(error instanceof VBoxManageError && error.isPassing)) throw error;
      const listed = parseVmList(await this.run(['list', 'vms'], 'look for'));
      if (listed.some(({ uuid, name }) => uuid === this.uuid && name === INACCESSIBLE)) return undefined;
      throw error;
    }
  }
}

function stateOf({ values }: VmInfo): PowerState | undefined {
  const word = values.get('VMState');
  if (word !== undefined) return STATES[word] ?? 'changing';
  return values.get('name') === INACCESSIBLE ? 'inaccessible' : undefined;
}
