import { applyChange, type EquipmentChange } from '../../../domain/machine/equipment.js';
import { LOOPBACK } from '../../../host/primitives/ports.js';
import { requireChangeable, requireFreePort } from '../existence-rules.js';
import type { QemuMachine } from './machine.js';
import { qemuPower } from './power.js';

export function configureQemu(machine: QemuMachine, change: EquipmentChange): Promise<void> {
  return machine.exclusively(async () => {
    requireChangeable(machine.context.name, await qemuPower(machine).state(), change);
    if (machine.process.current()) await forwardNow(machine, change);
    machine.setup.change(applyChange(machine.spec, change));
  });
}

async function forwardNow(
  { process, context }: QemuMachine,
  { forwards = [], remove }: EquipmentChange,
): Promise<void> {
  const own = process.current()?.sshPort;
  for (const host of [...(remove?.forwards ?? []), ...forwards.map((forward) => forward.host)]) {
    // It answers in words whether or not there was such a rule.
    if (host !== own)
      await process.qmp.call('human-monitor-command', { 'command-line': `hostfwd_remove net tcp:${LOOPBACK}:${host}` });
  }
  for (const { host } of forwards) await requireFreePort(context.name, host);
  for (const { host, guest } of forwards) await process.qmp.human(`hostfwd_add net tcp:${LOOPBACK}:${host}-:${guest}`);
}
