// What the engine's processes write about themselves, so that any command can find them.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import { lastClaim, type Claim } from '../primitives/claims.js';
import { readIfPresent, readJson, replaceFile, sha256 } from '../primitives/files.js';
import type { Home } from './home.js';
import { isAlive, type ProcessId } from '../primitives/processes.js';

export interface SupervisorClaim extends Claim {
  /** The cluster that it works for; absent with the embedded server. */
  cluster?: string;
}

/** A process, and the port that it listens on. */
export interface ServerRecord {
  process: ProcessId;
  port: number;
}

export interface WorkerClaim extends Claim {
  /** The Temporal address that it polls. */
  address?: string;
}

export interface StartFailure {
  at: number;
  message: string;
}

export const HEARTBEAT_MS = 1000;
const SILENT_MS = 5000;

export class EngineRecords {
  constructor(private readonly home: Home) {}

  get supervisorLock(): string {
    return this.home.path('run', 'supervisor');
  }

  get workerLock(): string {
    return this.home.path('run', 'worker');
  }

  get heartbeatFile(): string {
    return this.home.path('run', 'heartbeat');
  }

  /** Exists while the server makes its database. No client uses the server until it is gone. */
  get creationMark(): string {
    return this.home.path('temporal', 'creating');
  }

  logFile(name: 'supervisor' | 'temporal' | 'worker'): string {
    return this.home.path('logs', `${name}.log`);
  }

  /** Authenticates callers of the worker's endpoint. */
  get token(): string {
    return this.home.readOrCreate('token', () => randomBytes(24).toString('base64url'));
  }

  isOwnToken(offered = ''): boolean {
    return timingSafeEqual(Buffer.from(sha256(offered)), Buffer.from(sha256(this.token)));
  }

  supervisor(): SupervisorClaim | undefined {
    return lastClaim<SupervisorClaim>(this.supervisorLock);
  }

  worker(): WorkerClaim | undefined {
    return lastClaim<WorkerClaim>(this.workerLock);
  }

  server(): ServerRecord | undefined {
    return readJson(this.home.path('run', 'temporal.json'));
  }

  /** Written by a worker once it is polling. */
  endpoint(): ServerRecord | undefined {
    return readJson(this.home.path('run', 'endpoint.json'));
  }

  failure(): StartFailure | undefined {
    return readJson(this.home.path('run', 'failure.json'));
  }

  write(name: 'temporal' | 'endpoint', record: ServerRecord): void;
  write(name: 'failure', record: StartFailure): void;
  write(name: string, record: object): void {
    replaceFile(this.home.path('run', `${name}.json`), JSON.stringify(record), { sync: false });
  }

  lastHeartbeat(): number {
    return statSync(this.heartbeatFile, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  /** By the worker's own heartbeat: Temporal goes on listing a worker that is dead. */
  isWorkerUp(): boolean {
    return isAlive(this.endpoint()?.process) && Date.now() - this.lastHeartbeat() < SILENT_MS;
  }

  /** Set by `down`, so that merely asking for a status does not undo it. */
  get isStoppedOnPurpose(): boolean {
    return readIfPresent(this.home.path('run', 'down')) !== undefined;
  }

  set isStoppedOnPurpose(isStopped: boolean) {
    if (isStopped) replaceFile(this.home.path('run', 'down'), '');
    else rmSync(this.home.path('run', 'down'), { force: true });
  }
}
