import type { Command } from 'commander';
import { Invocation } from './invocation.js';

export function addDashboardCommand(program: Command): void {
  program
    .command('dashboard')
    .description('Open the dashboard in a browser, and print its address.')
    .option('--no-open', 'only print the address')
    .action(async (options: { open: boolean }, command: Command) => {
      const { dashboardOpen } = await import('../operations/dashboard/open.js');
      await new Invocation(command).run(dashboardOpen, options);
    });
}
