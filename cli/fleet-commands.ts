import type { Command } from 'commander';
import { hostDrain, hostForget, hostJoin, hostList, hostResume, hostTrust } from '../operations/fleet/commands.js';
import { addOperation } from './invocation.js';
import { collect } from './options.js';

export function addFleetCommands(program: Command): void {
  addOperation(program, 'worker', hostJoin, withLabels)
    .requiredOption('--host <name>', 'its name in the fleet')
    .option('--label <label>', 'a label that all of its machines have; may be repeated', collect)
    .option('--capacity <jobs>', 'how many jobs it runs at once; by default any number');

  const hosts = program.command('host').description("Look after the fleet's hosts.");
  addOperation(hosts, 'list', hostList);
  addOperation(hosts, 'drain [host]', hostDrain).option('--wait', 'return when its last job has ended');
  addOperation(hosts, 'resume [host]', hostResume);
  addOperation(hosts, 'forget <host>', hostForget);
  addOperation(hosts, 'trust <file>', hostTrust);
}

function withLabels({ label = [], ...rest }: { label?: string[] }): object {
  return { ...rest, labels: label.flatMap((each) => each.split(',')) };
}
