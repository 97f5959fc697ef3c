// The one QEMU process of a machine. It is detached, and any later process finds it through the machine's folder.
import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { CheckrideError, isKind } from '../../../domain/errors.js';
import { clipStart } from '../../../domain/text.js';
import { lastClaim, tryClaim } from '../../../host/claims.js';
import { readIfPresent } from '../../../host/files.js';
import { freePort } from '../../../host/ports.js';
import { identify, isAlive, terminate, type ProcessId } from '../../../host/processes.js';
import { environmentFor } from '../../../host/programs.js';
import { pollUntil, within } from '../../../host/waiting.js';
import type { DriverContext } from '../../driver.js';
import { QMP_SOCKET, qemuArguments, type Hardware } from './arguments.js';
import { leaveNetworks } from './networks.js';
import { findQemu, SNAPSHOT_TIMEOUT_MS } from './programs.js';
import { QmpClient } from './qmp.js';
import type { Setup } from './setup.js';
import { startTpm, stopTpm } from './tpm.js';

export interface Run {
  process: ProcessId;
  sshPort: number;
  hardware: Hardware;
}

const PORT_ATTEMPTS = 3;
const QUIT_GRACE_MS = 20_000;
const KILL_TIMEOUT_MS = 60_000;

export class QemuProcess {
  readonly qmp: QmpClient;
  private readonly runs: string;
  private readonly log: string;

  constructor(
    private readonly setup: Setup,
    private readonly context: DriverContext,
  ) {
    this.qmp = new QmpClient(join(context.folder, QMP_SOCKET), context.name);
    this.runs = join(context.folder, 'runs');
    this.log = join(context.folder, 'qemu.log');
  }

  /** `undefined` when the machine is off. */
  current(): Run | undefined {
    const run = lastClaim<Run>(this.runs);
    return isAlive(run?.process) ? run : undefined;
  }

  /** QEMU's own word for its state, `off`, or `busy` if it lives and has not answered in time. */
  async status(forMs: number): Promise<string> {
    const end = Date.now() + forMs;
    const ask = async (): Promise<string | undefined> => {
      if (!this.current()) return 'off';
      try {
        return (await this.qmp.call<{ status: string }>('query-status', {}, Math.max(1, end - Date.now()))).status;
      } catch (error) {
        if (isKind(error, 'unreachable')) return undefined;
        throw error;
      }
    };
    return (await pollUntil(ask, { forMs, firstPauseMs: 10, longestPauseMs: 100 })) ?? 'busy';
  }

  /** Returns when QEMU answers. */
  async launch(hardware: Hardware, snapshotTag?: string): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const sshPort = await freePort(attempt === 1 ? lastClaim<Run>(this.runs)?.sshPort : undefined);
      if (hardware.tpm) await startTpm(this.context);
      this.spawn(qemuArguments(this.setup.read(), hardware, sshPort, snapshotTag), { sshPort, hardware });
      if ((await this.status(SNAPSHOT_TIMEOUT_MS)) !== 'off') return;
      await stopTpm(this.context);
      const output = clipStart(readIfPresent(this.log)?.toString().trim() || 'it ended without a word', 1500);
      // Another program can take the port between the look and QEMU's own bind.
      if (attempt < PORT_ATTEMPTS && output.includes(`rule 'tcp:127.0.0.1:${sshPort}-`)) continue;
      throw new CheckrideError(
        'machine',
        `QEMU could not start "${this.context.name}": ${output}\n${adviceOn(output)}`,
      );
    }
  }

  /** On SIGTERM QEMU writes out its disk caches and ends, without a word to the guest. */
  async end(): Promise<void> {
    const run = this.current();
    if (run) await within(KILL_TIMEOUT_MS, terminate(run.process, QUIT_GRACE_MS));
    this.qmp.close();
    if (!isAlive(run?.process)) {
      await stopTpm(this.context);
      return leaveNetworks(this.context, run?.hardware.cards ?? []);
    }
    throw new CheckrideError(
      'host',
      `The QEMU of "${this.context.name}" (process ${run?.process.pid}) does not end. Check the disk under ${this.context.folder}.`,
    );
  }

  // A shell waits to become QEMU until its pid is on record. If this process dies first, the shell reads the end of
  // its input and exits, so no QEMU ever runs that the folder does not name.
  private spawn(args: string[], run: Omit<Run, 'process'>): void {
    const { environment, folder, name } = this.context;
    const qemu = findQemu('qemu-system-x86_64', environment);
    this.qmp.close();
    const log = openSync(this.log, 'w', 0o600);
    const child = spawn('/bin/sh', ['-c', 'read -r go && umask 077 && exec "$@" </dev/null', 'sh', qemu, ...args], {
      cwd: folder,
      env: environmentFor(environment),
      detached: true,
      stdio: ['pipe', log, log],
    });
    closeSync(log);
    // Both kinds of failure show below, as a process that is not there.
    child.on('error', () => undefined).unref();
    child.stdin?.on('error', () => undefined);
    try {
      const shell = child.pid === undefined ? undefined : identify(child.pid);
      if (!shell)
        throw new CheckrideError('host', `This host could not start a process for "${name}". Check its limits.`);
      if (tryClaim<Run>(this.runs, { process: shell, ...run })) child.stdin?.write('go\n');
    } finally {
      child.stdin?.end();
    }
  }
}

function adviceOn(output: string): string {
  if (output.includes('host forwarding rule')) return 'Free that port, or change qemu.forwards in checkride.yaml.';
  if (output.includes('bridge helper'))
    return 'QEMU needs its bridge helper to be set-uid, and the bridge to be allowed in /etc/qemu/bridge.conf.';
  if (/-netdev stream\b/.test(output)) return 'Private networks need QEMU 7.2 or later.';
  if (/kvm|hvf|whpx|accel/i.test(output)) return 'Set qemu.accel to auto or tcg in checkride.yaml.';
  if (output.includes('" lock')) return 'Another program is using the disk. Stop it, then try again.';
  return "Check the machine's qemu settings in checkride.yaml.";
}
