// The spec of a machine that a job is to make: a clone's login, and an ephemeral entry.
import { CheckrideError } from '../../domain/errors.js';
import type { AgentAccess, DriverSpec, MachineSpec, ShellSpec } from '../../domain/machine.js';
import { QEMU_DEFAULTS } from '../../domain/vm/equipment.js';
import { sha256 } from '../../host/files.js';
import { LOOPBACK } from '../../host/ports.js';
import { OWN_PREFIX } from '../../machines/drivers/virtualbox/names.js';

/** Below the ports that systems hand out by themselves. */
const WINRM_RANGE = { first: 20_000, count: 10_000 };

const ACCESS_ORDER = ['off', 'read', 'full'] as const;

export function strictest(machines: ({ agents: AgentAccess } | undefined)[]): AgentAccess {
  return ACCESS_ORDER.find((access) => machines.some((machine) => machine?.agents === access)) ?? 'full';
}

/** The same user on another machine. Its address is never the source's, which would lead to the source. */
export function loginOnClone(shell: ShellSpec | undefined, { key, driver }: MachineSpec): ShellSpec | undefined {
  if (shell?.kind === 'ssh') return { ...shell, host: LOOPBACK, port: undefined };
  if (shell?.kind === 'winrm')
    return { ...shell, host: LOOPBACK, port: WINRM_RANGE.first + (parseInt(key.slice(0, 8), 16) % WINRM_RANGE.count) };
  return shell?.kind === 'guestcontrol' && driver?.kind === 'virtualbox' ? { ...shell, uuid: driver.uuid } : undefined;
}

export function hypervisorOf({ name, driver }: MachineSpec): 'virtualbox' | 'qemu' {
  if (driver?.kind === 'virtualbox' || driver?.kind === 'qemu') return driver.kind;
  throw new CheckrideError('input', `"${name}" is not a VirtualBox or QEMU machine, so it cannot be made or cloned.`);
}

/** `own` is what the entry says by itself. Two homes can share one VirtualBox, so the home is part of a VM's name. */
export function ephemeralSpec(
  own: MachineSpec,
  ephemeral: NonNullable<MachineSpec['ephemeral']>,
  { home, project }: { home: string; project: string },
): MachineSpec {
  const { shell, sources, listed, ...source } = ephemeral.source;
  const name = OWN_PREFIX.clone + sha256(`${home}\n${own.key}`).slice(0, 10);
  if (own.driver?.kind === 'qemu' && hypervisorOf(source) !== 'qemu')
    throw new CheckrideError('input', `"${own.name}" has "qemu", but "${source.name}" is a VirtualBox VM. Remove it.`);
  const driver: DriverSpec =
    hypervisorOf(source) === 'qemu'
      ? { ...QEMU_DEFAULTS, forwards: [], ...own.driver, kind: 'qemu', project, disk: undefined }
      : { kind: 'virtualbox', uuid: name, name };
  const spec = {
    ...own,
    driver,
    disposable: true,
    keyboard: own.keyboard ?? source.keyboard,
    ephemeral: { ...ephemeral, source },
  };
  return {
    ...spec,
    shell: own.driver?.kind === 'qemu' && own.shell ? own.shell : loginOnClone(own.shell ?? shell, spec),
  };
}
