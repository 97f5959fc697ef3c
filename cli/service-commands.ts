import { resolve } from 'node:path';
import type { Command } from 'commander';
import { Home } from '../host/stores/home.js';
import { serviceDefinition, serviceInstall, serviceStatus, serviceUninstall } from '../operations/service/index.js';
import { keepEngine } from '../operations/service/keeper.js';
import { addOperation, Invocation } from './invocation.js';

export function addServiceCommands(program: Command): void {
  const service = program.command('service').description('Bring the engine back after the host reboots.');
  service
    .command('install')
    .description(serviceInstall.description)
    .option('--print', 'print the definition, and install nothing')
    .action(({ print }: { print?: boolean }, command: Command) =>
      new Invocation(command).run(print ? serviceDefinition : serviceInstall),
    );
  addOperation(service, 'uninstall', serviceUninstall);
  addOperation(service, 'status', serviceStatus);
  service
    .command('run')
    .description('Keep the engine up, in the foreground. This is what the service runs.')
    .option('--home <folder>', 'in place of CHECKRIDE_HOME')
    .action(({ home }: { home?: string }) =>
      keepEngine(home === undefined ? Home.of(process.env) : new Home(resolve(home)), console.error),
    );
}
