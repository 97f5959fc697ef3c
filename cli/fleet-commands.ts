import type { Command } from 'commander';
import { hostDrain, hostForget, hostJoin, hostList, hostResume, hostTrust } from '../operations/fleet/commands.js';
import type { Operation } from '../operations/operation.js';
import { Invocation } from './invocation.js';
import { collect } from './options.js';

export function addFleetCommands(program: Command): void {
  program
    .command('worker')
    .description(hostJoin.description)
    .requiredOption('--host <name>', 'its name in the fleet')
    .option('--label <label>', 'a label that all of its machines have; may be repeated', collect)
    .option('--capacity <jobs>', 'how many jobs it runs at once; by default any number')
    .action(({ label = [], ...options }: { label?: string[] }, command: Command) =>
      new Invocation(command).run(hostJoin, { ...options, labels: label.flatMap((each) => each.split(',')) }),
    );

  const hosts = program.command('host').description("Look after the fleet's hosts.");
  hosts
    .command('list')
    .description(hostList.description)
    .action((_: object, command: Command) => new Invocation(command).run(hostList));
  const add = (usage: string, operation: Operation): Command =>
    hosts
      .command(usage)
      .description(operation.description)
      .action((host: string | undefined, options: object, command: Command) =>
        new Invocation(command).run(operation, { host, ...options }),
      );
  add('drain [host]', hostDrain).option('--wait', 'return when its last job has ended');
  add('resume [host]', hostResume);
  add('forget <host>', hostForget);
  hosts
    .command('trust <file>')
    .description(hostTrust.description)
    .action((file: string, _: object, command: Command) => new Invocation(command).run(hostTrust, { file }));
}
