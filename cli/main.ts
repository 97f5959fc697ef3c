import { Command, CommanderError } from 'commander';
import { CheckrideError } from '../domain/errors.js';
import { packageVersion } from '../host/version.js';
import { addAccessCommands } from './access-commands.js';
import { addInspectCommand } from './inspect-command.js';
import { addDashboardCommand } from './dashboard-command.js';
import { addEvidenceCommands } from './evidence-commands.js';
import { BAD_INPUT, reportError } from './invocation.js';
import { addJobCommands } from './job-commands.js';
import { addScheduleCommands } from './schedule-commands.js';
import { addServiceCommands } from './service-commands.js';
import { addReplayCommands } from './replay-commands.js';
import { addSetupCommands } from './setup-commands.js';
import { addToolCommands } from './tool-commands.js';

const program = new Command('checkride')
  .description('Installs and validates software on real machines, in jobs that survive every restart.')
  .version(packageVersion())
  .option('--json', 'print one JSON value on standard output')
  .option('--config <file>', 'the settings file; by default the nearest checkride.yaml')
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: () => undefined })
  .exitOverride();
addSetupCommands(program);
addDashboardCommand(program);
addJobCommands(program);
addInspectCommand(program);
addEvidenceCommands(program);
addScheduleCommands(program);
addServiceCommands(program);
addReplayCommands(program);
addToolCommands(program);
addAccessCommands(program);

// A reader that has seen enough, such as `head`, is not an error.
process.stdout.on('error', () => process.exit());

await program.parseAsync().catch((error: unknown) => {
  const json = process.argv.includes('--json');
  if (!(error instanceof CommanderError)) return reportError(error, json);
  if (error.exitCode === 0) return;
  if (error.code === 'commander.help') process.exitCode = BAD_INPUT;
  else
    reportError(
      new CheckrideError('input', `${error.message}\nRun "checkride --help" for the commands and their options.`),
      json,
    );
});
// Open connections must not keep the command alive, but what it printed must reach a slow pipe first.
process.stderr.write('', () => process.stdout.write('', () => process.exit()));
