import { CommanderError } from 'commander';
import { badInput } from '../domain/errors.js';
import { BAD_INPUT, exitWhenWritten, reportError, watchOutput } from './output.js';
import { programFor } from './program.js';

const program = await programFor(process.argv.slice(2));

watchOutput();

await program.parseAsync().catch((error: unknown) => {
  const json = process.argv.includes('--json');
  if (!(error instanceof CommanderError)) return reportError(error, json);
  if (error.exitCode === 0) return;
  if (error.code === 'commander.help') process.exitCode = BAD_INPUT;
  else reportError(badInput(`${error.message}\nRun "checkride --help" for the commands and their options.`), json);
});
await exitWhenWritten();
