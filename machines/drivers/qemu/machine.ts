// What the roles of one QEMU machine share.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { QemuSpec } from '../../../domain/machine.js';
import { holding } from '../../../host/claims.js';
import { makePrivateFolder } from '../../../host/files.js';
import { Serial } from '../../../host/waiting.js';
import type { DriverContext } from '../../driver.js';
import { Overlay } from './overlay.js';
import { QemuProcess } from './process.js';

export class QemuMachine {
  readonly process: QemuProcess;
  readonly overlay: Overlay;
  private readonly changes = new Serial();

  constructor(
    readonly spec: QemuSpec,
    readonly context: DriverContext,
  ) {
    this.process = new QemuProcess(spec, context);
    this.overlay = new Overlay(spec.disk, context);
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
