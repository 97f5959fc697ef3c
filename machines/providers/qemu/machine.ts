// What the roles of one QEMU machine share.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { QemuSpec } from '../../../domain/providers/specs.js';
import { holding } from '../../../host/primitives/claims.js';
import { makePrivateFolder } from '../../../host/primitives/files.js';
import { Serial } from '../../../host/primitives/waiting.js';
import type { DriverContext } from '../../context.js';
import { Overlay } from './overlay.js';
import { QemuProcess } from './process.js';
import { Setup, type Configured } from './setup.js';

export class QemuMachine {
  readonly process: QemuProcess;
  readonly overlay: Overlay;
  readonly setup: Setup;
  private readonly changes = new Serial();

  constructor(
    written: QemuSpec,
    readonly context: DriverContext,
  ) {
    this.setup = new Setup(written, context.folder);
    this.process = new QemuProcess(this.setup, context);
    this.overlay = new Overlay(this.setup, context);
  }

  get spec(): Configured {
    return this.setup.read();
  }

  /** One change at a time, across all processes. */
  exclusively<Value>(change: () => Promise<Value>): Promise<Value> {
    const { folder } = this.context;
    return this.changes.run(() => {
      // Whoever reaches the QMP socket can run programs as this user.
      chmodSync(makePrivateFolder(folder), 0o700);
      return holding(join(folder, 'changes'), change);
    });
  }
}
