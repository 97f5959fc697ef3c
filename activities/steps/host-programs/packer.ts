import { outputIncludes, readTail } from '../../../blackbox/output.js';
import { parseArtifacts } from '../../../domain/steps/host-programs/packer-output.js';
import { plural } from '../../../domain/text/format.js';
import { commandOutcome } from '../../commands/command-outcome.js';
import { requireProgram, runProgram } from '../../commands/host-program.js';
import { ok, type Performer } from '../../step-context.js';
import { entryOf, variablesOf } from './host-code.js';

// An interrupted build removes its VM or its cloud instance before it exits.
const GRACE_MS = 10 * 60_000;
const SUMMARY_BYTES = 64 * 1024;
// Packer only warns of this, as long as another name matches.
const UNMATCHED = "an 'only' option was passed, but not all matches were found";

export const packer: Performer<'packer'> = async (action, context) => {
  const build = entryOf(context.job.spec.site.host_tools?.packer, action.build, 'packer');
  const program = requireProgram(context, 'packer');
  const { args, env } = variablesOf(context, build, action.inputs, 'PKR_VAR_');
  const place = { cwd: build.dir, env: { PACKER_NO_COLOR: '1', ...env } };
  // The old JSON format has no plugins to install, and `init` refuses it.
  if (!/(?<!\.pkr)\.json$/.test(build.template)) {
    const words = [program, 'init', build.template];
    const init = await runProgram(context, { words, ...place }, `${context.op}-init`);
    const outcome = commandOutcome(context, init, {});
    if (outcome.status !== 'ok') return { ...outcome, summary: `packer init failed. ${outcome.summary}` };
  }
  const only = action.only?.map((name) => context.render(name)).join(',');
  const flags = [...(build.force ? ['-force'] : []), ...(only ? [`-only=${only}`] : []), ...args];
  const words = [program, 'build', '-color=false', ...flags, build.template];
  const ended = await runProgram(context, { words, ...place, graceMs: GRACE_MS });
  const outcome = commandOutcome(context, ended, {});
  const artifacts = parseArtifacts(readTail(context.job.recorder.folder, ended.stdout, SUMMARY_BYTES));
  const data = { ...outcome.data, artifacts };
  if (outcome.status !== 'ok') return { ...outcome, data };
  const built = `Built ${plural(artifacts.length, 'artifact')}`;
  for (const channel of only ? [ended.stdout, ended.stderr] : [])
    if (await outputIncludes(context.job.recorder.folder, channel, UNMATCHED))
      return { status: 'failed', summary: `${built}, but not each of ${only} names a build. Check "only".`, data };
  return ok(`${built}.`, data);
};
