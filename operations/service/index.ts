// Has the host's service manager bring the engine back after a reboot. For people only.
import { z } from 'zod';
import { printable } from '../../domain/text/format.js';
import { pollUntil } from '../../host/primitives/waiting.js';
import { defineOperation } from '../operation.js';
import { Service, type ServiceStatus } from './service.js';

const START_MS = 30_000;

export const serviceInstall = defineOperation({
  name: 'service_install',
  effect: 'act',
  description: 'Have the engine start now, and again after each reboot of the host.',
  input: z.strictObject({}),
  handle: async (_, { session }) => {
    const service = new Service(session);
    await service.install();
    // It is the service that starts the engine, so that this shows whether it can.
    await pollUntil(() => session.engine.state === 'up', { forMs: START_MS, longestPauseMs: 200 });
    return service.status();
  },
  format: formatService,
});

export const serviceDefinition = defineOperation({
  name: 'service_definition',
  effect: 'read',
  description: 'Print the definition of the service, and install nothing.',
  input: z.strictObject({}),
  handle: (_, { session }) => {
    const { name, manager, definition } = new Service(session);
    return { name, file: manager.file, definition };
  },
  format: ({ definition }) => definition.trimEnd(),
});

export const serviceUninstall = defineOperation({
  name: 'service_uninstall',
  effect: 'act',
  description: 'Remove the service. Jobs, schedules and VMs are not touched.',
  input: z.strictObject({}),
  handle: async (_, { session }) => ({ was_installed: await new Service(session).uninstall() }),
  format: ({ was_installed }) =>
    was_installed ? 'The service is removed. To stop the engine too, run: checkride down' : 'No service was installed.',
});

export const serviceStatus = defineOperation({
  name: 'service_status',
  effect: 'read',
  description: 'Say whether the engine comes back after a reboot of the host.',
  input: z.strictObject({}),
  handle: (_, { session }) => new Service(session).status(),
  format: formatService,
});

function formatService({ name, file, installed, starts, engine, notes }: ServiceStatus): string {
  const when =
    starts === null
      ? ''
      : `, and starts the engine ${starts === 'at_boot' ? 'when the host boots' : 'when you log in'}`;
  const lines = installed
    ? [`The service ${name} is installed${when}.`, `File:   ${file}`]
    : ['No service is installed, so after a reboot nothing runs until "checkride up". Run: checkride service install'];
  return printable([...lines, `Engine: ${engine === 'up' ? 'up' : 'not running'}`, ...notes].join('\n'));
}
