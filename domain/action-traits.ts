// What the plan reader and the engine need to know about each kind of action, in one table.
import type { Action, ActionKind, ActionOf } from './action.js';
import { milliseconds } from './duration.js';
import { HOST_TOOL_TRAITS } from './host-tools/traits.js';
import { describeCondition, SCREEN_TRAITS } from './screen/traits.js';
import { clip, oneLine } from './text.js';
import { VM_TRAITS } from './vm/traits.js';

/** What a machine must have for an action. `machine` is any machine at all. */
export type Need = 'machine' | 'shell' | 'driver';

export interface Traits<Of extends Action> {
  /** The field that `kind: value` sets. */
  primary?: keyof Of & string;
  needs(action: Of): Need | undefined;
  /** How long it may take when its step sets no `timeout`. Without one, only the job's deadline bounds it. */
  timeout?(action: Of): number | undefined;
  /** What follows the kind in the step's title. */
  detail?(action: Of): string | undefined;
  /** A command line whose `{{…}}` values must stay data. */
  script?(action: Of): string | undefined;
}

const MINUTE = 60_000;

const TRAITS: { [Kind in ActionKind]: Traits<ActionOf<Kind>> } = {
  start: { needs: () => 'machine', timeout: () => 15 * MINUTE },
  stop: {
    needs: () => 'driver',
    timeout: () => 10 * MINUTE,
    detail: (stop) => (stop.force ? 'by force' : undefined),
  },
  reboot: {
    primary: 'mode',
    needs: () => 'shell',
    timeout: () => 30 * MINUTE,
    detail: (reboot) => (reboot.mode === 'if_needed' ? 'if needed' : undefined),
  },
  snapshot: { primary: 'name', needs: () => 'driver', timeout: () => 30 * MINUTE, detail: (action) => action.name },
  restore: { primary: 'name', needs: () => 'driver', timeout: () => 30 * MINUTE, detail: (action) => action.name },
  run: { primary: 'command', needs: () => 'shell', detail: (run) => run.command, script: (run) => run.command },
  host: { primary: 'name', needs: () => undefined, detail: (host) => host.name },
  upload: { needs: () => 'shell', detail: (upload) => `${upload.from} to ${upload.to}` },
  download: { primary: 'from', needs: () => 'shell', detail: (download) => download.from },
  wait: {
    primary: 'for',
    needs: (wait) => (describeCondition(wait) ? 'driver' : wait.for === undefined ? 'shell' : undefined),
    timeout: (wait) => (wait.for === undefined ? 10 * MINUTE : undefined),
    detail: (wait) =>
      wait.for ?? (wait.run === undefined ? `for ${describeCondition(wait) ?? 'the shell'}` : `until ${wait.run}`),
    script: (wait) => wait.run,
  },
  confirm: { primary: 'question', needs: () => undefined, detail: (confirm) => confirm.question },
  check: {
    primary: 'run',
    needs: (check) => (check.screen ? 'driver' : check.run === undefined ? undefined : 'shell'),
    timeout: (check) => 10 * MINUTE + milliseconds(check.within ?? '0'),
    detail: (check) => check.name ?? check.run ?? check.http ?? describeCondition(check.screen ?? {}),
    script: (check) => check.run,
  },
  capture: { primary: 'of', needs: () => 'driver', detail: (capture) => capture.of, script: (capture) => capture.run },
  guest: { needs: () => 'shell', timeout: () => 10 * MINUTE, detail: describeChange },
  ...SCREEN_TRAITS,
  ...HOST_TOOL_TRAITS,
  ...VM_TRAITS,
  pilot: { primary: 'goal', needs: () => 'machine', detail: (pilot) => pilot.goal },
  mechanic: { primary: 'goal', needs: () => undefined, detail: (mechanic) => mechanic.goal },
  jobs: { needs: () => undefined },
  vagrantfile: {
    needs: () => undefined,
    detail: (file) => `${file.content === undefined ? 'read' : 'written'} in ${file.dir}`,
  },
  tool: { needs: () => undefined, timeout: () => 5 * MINUTE, detail: (tool) => `${tool.call} of ${tool.server}` },
};

export function primaryField(kind: ActionKind): string | undefined {
  return TRAITS[kind].primary;
}

export function needOf(action: Action): Need | undefined {
  return traitsOf(action).needs(action);
}

export function defaultTimeout(action: Action): number | undefined {
  return traitsOf(action).timeout?.(action);
}

export function scriptOf(action: Action): string | undefined {
  return traitsOf(action).script?.(action);
}

export function detailOf(action: Action): string {
  return clip(oneLine(traitsOf(action).detail?.(action) ?? ''), 200);
}

function describeChange({ kind, ...changes }: ActionOf<'guest'>): string {
  return Object.entries(changes)
    .map(([task, to]) => `${task} ${'path' in to ? to.path : 'key' in to ? `${to.key} ${to.name}` : to.window}`)
    .join();
}

// The compiler cannot see that a table row and the action that picked it have the same kind.
function traitsOf(action: Action): Traits<Action> {
  return TRAITS[action.kind] as Traits<Action>;
}
