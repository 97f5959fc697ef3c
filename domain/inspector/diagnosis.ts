// The rules that say whose fault a failed step is.
import type { BodyOf } from '../job/event.js';
import type { StepOutcome } from '../job/outcome.js';
import { isGoal, traitsOfKind } from '../steps/traits.js';
import { clip, oneLine, printable } from '../text/format.js';
import type { OpenStep } from '../watchdog/log.js';
import type { Diagnosis, IssueClass } from './issues.js';

type Verdict = Pick<Diagnosis, 'class' | 'cause' | 'title'>;

const verdict = (owner: IssueClass, cause: string, title: string): Verdict => ({ class: owner, cause, title });

export const NO_SPACE = /no space left on device|not enough (space on the disk|disk space)|disk quota exceeded/i;

export const DRIFT = {
  ...verdict('plan', 'drift', 'The screen is not the one that the step was written for'),
  drift: true,
} as const;

const PACKAGE_LOCK = verdict('infrastructure', 'package_lock', "Another program holds the package manager's lock");
/** apt, dpkg, rpm, dnf, zypper and Windows Installer, as they give up. */
const LOCK_REFUSED =
  /\bE: Could not get lock |is another process using it\?|dpkg: error: .{1,60} locked by another process|can't create transaction lock on \S+ \(Resource temporarily|already locked by \d|System management is locked by the application|^exit code 1618\b|another installation is already in progress/im;
/** apt, dnf, yum and rpm, as they wait. It says nothing once they have gone on. */
const LOCK_AWAITED =
  /Waiting for cache lock|Waiting for process with pid \d+ to finish|currently holding the yum lock|waiting for transaction lock/;
/** The lock that a package's own script runs into is the one of its own installation. */
const SCRIPT_FAILED = /script subprocess returned error|scriptlet failed/;
const LAST_LINES = 5;

/** What stops a check as well as a step, and says nothing of the product. The first that matches counts. */
const OUTSIDE_FAULTS: [RegExp, Verdict][] = [
  [NO_SPACE, verdict('environment', 'disk_full', "The machine's disk is full")],
  [
    /cannot allocate memory|\bout of memory\b/i,
    verdict('environment', 'out_of_memory', 'The machine ran out of memory'),
  ],
  [
    /temporary failure (resolving|in name resolution)|could not resolve host|network is unreachable|remote name could not be resolved/i,
    verdict('environment', 'network', 'The machine has no network'),
  ],
  [/went off while the engine was down/, verdict('infrastructure', 'host_reboot', 'The host went down')],
  [/was powered off under the command/, verdict('infrastructure', 'vm_died', 'The VM died')],
  [/, not running\. Start it/, verdict('plan', 'not_running', 'The machine was not running')],
  [
    /Check its address, or put a "start"|while waiting for .{1,100} to answer:/,
    verdict('infrastructure', 'unreachable', 'The machine could not be reached'),
  ],
];

const STEP_FAULTS: [RegExp, Verdict][] = [
  [/interrupted by reboot/, verdict('plan', 'unexpected_reboot', 'The machine rebooted under a command')],
  [
    /^Exit code 127\b|is not recognized as (the|a|an) /,
    verdict('plan', 'command_not_found', 'A command does not exist'),
  ],
  [
    /permission denied|access is denied|operation not permitted|are you root/i,
    verdict('plan', 'permission', 'A step lacks the rights that it needs'),
  ],
  [/an installer's success, with a reboot/, verdict('plan', 'exit_code', 'An exit code was not foreseen')],
  [/^Exit code /, verdict('product', 'command_failed', 'A command failed')],
];

export function diagnose({ outcome, fault }: BodyOf<'step.ended'>, step: OpenStep | undefined): Diagnosis {
  const { summary, check, status } = outcome;
  const said = wordsOf(outcome);
  // A check that looks for a message is about the product, whether it finds it or not.
  const says = (rule: RegExp): boolean => rule.test(said) && !rule.test(check?.expected ?? '');
  const matching = (rules: [RegExp, Verdict][]): Verdict | undefined => rules.find(([rule]) => says(rule))?.[1];
  const observed = tidy(summary);
  if (step && isGoal(step)) {
    const cause = summary.startsWith('The pilot gave up') ? 'gave_up' : 'unfinished';
    const whose = /^The API answered/.test(summary) ? 'infrastructure' : 'pilot';
    return { ...verdict(whose, cause, 'The pilot did not reach its goal'), expected: 'The goal is met.', observed };
  }
  if (outcome.drift) return { ...DRIFT, expected: 'The step finds its screen.', observed };
  const isLocked = (says(LOCK_REFUSED) && !SCRIPT_FAILED.test(said)) || (fault === 'timeout' && awaitsLock(outcome));
  const outside =
    fault === 'host'
      ? verdict('infrastructure', 'host', 'The host failed')
      : isLocked
        ? PACKAGE_LOCK
        : matching(OUTSIDE_FAULTS);
  if (check) {
    const isUnknown = status === 'unknown' || said.includes('The outcome of the command is unknown');
    const unjudged = isUnknown ? verdict('infrastructure', 'no_result', 'A check got no result') : undefined;
    const failed =
      outside ?? unjudged ?? verdict('product', 'check_failed', clip(`The check "${check.name}" failed`, 200));
    return { ...failed, expected: tidy(check.expected), observed: tidy(check.actual) || 'no output' };
  }
  const codes = /^Exit code .{1,40}?, not ([-\d]+(?: or [-\d]+)*)/.exec(summary)?.[1];
  const expected = codes === undefined ? 'The step succeeds.' : `Exit code ${codes}.`;
  if (status === 'unknown')
    return { ...verdict('infrastructure', 'unknown_outcome', 'An outcome is unknown'), expected, observed };
  return { ...(outside ?? matching(STEP_FAULTS) ?? byFault(fault, step)), expected, observed };
}

/** What the engine and the machine said, without the plan's own words: its command, and what a check expects. */
function wordsOf({ summary, check, excerpt, data }: StepOutcome): string {
  const told = check && summary.startsWith('Expected ') ? check.actual : `${summary}\n${check?.actual ?? ''}`;
  const unquoted = told.replace(/(at line \d+) \(.*?\)(?=[.,:]( |$)|$)/m, '$1');
  const stderr = typeof data?.stderr === 'string' ? data.stderr.slice(-2000) : '';
  return [unquoted, ...(excerpt?.lines ?? []), ...lastLines(data?.stdout, LAST_LINES), stderr].join('\n');
}

function awaitsLock({ data, excerpt }: StepOutcome): boolean {
  return (data ? [data.stdout, data.stderr] : [excerpt?.lines.at(-1)]).some((text) =>
    LOCK_AWAITED.test(lastLines(text, 1).join()),
  );
}

function lastLines(text: unknown, count: number): string[] {
  return typeof text === 'string' ? printable(text.slice(-2000)).trim().split('\n').slice(-count) : [];
}

function byFault(fault: BodyOf<'step.ended'>['fault'], step: OpenStep | undefined): Verdict {
  if (fault === 'input') return verdict('plan', 'step_failed', 'A step cannot be done as written');
  if (fault === 'unreachable') return verdict('infrastructure', 'unreachable', 'The machine could not be reached');
  const owner = step ? traitsOfKind(step.kind).blames : 'product';
  return fault === 'timeout'
    ? verdict(owner, 'timeout', 'A step timed out')
    : verdict(owner, 'step_failed', 'A step failed');
}

export function tidy(text: string): string {
  return clip(oneLine(printable(text)), 500);
}
