// The words for each thing that the watchdog finds: what was expected, what was seen, and what to do.
import type { PowerState } from '../machine/machine.js';
import { clip } from '../text/format.js';
import type { Finding } from './alarms.js';
import type { Loop } from './loops.js';
import type { Crash } from './signs.js';

export type Place = Pick<Finding, 'machine' | 'op'>;

const UNATTENDED = 'The command runs unattended.';
const ANSWER = 'Nobody can answer it. Run the command with its answers given, or with its unattended switch.';
const PATIENCE = 'If it is meant to be idle that long, raise "stall" under "watchdog" in the plan.';

const at = ({ machine, op }: Place, rest: Omit<Finding, keyof Place>): Finding => ({ machine, op, ...rest });
const nameOf = ({ machine }: Place): string => machine ?? 'the host';

export const findings = {
  idleCommand: (place: Place, time: string, programs: string[], lastLine: string): Finding =>
    at(place, {
      cause: 'no_progress',
      expected: 'Output, or use of the processor, the disk or the network.',
      observed: `The command (${clip(programs.join(', '), 100)}) has printed nothing and ${nameOf(place)} has been idle for ${time}.${lastLine && ` Its last line: "${lastLine}"`}`,
      advice: PATIENCE,
    }),
  idleScreen: (place: Place, time: string): Finding =>
    at(place, {
      cause: 'no_progress',
      expected: 'A change on the screen or the serial port, or work in the guest.',
      observed: `Nothing has happened on ${nameOf(place)} for ${time}.`,
      advice: PATIENCE,
    }),
  prompt: (place: Place, question: string, reader?: string): Finding =>
    at(place, {
      cause: 'prompt',
      expected: UNATTENDED,
      observed: `${reader === undefined ? 'It is idle' : `${reader} is reading from a terminal`}${question ? ` after "${question}"` : ''}.`,
      advice: ANSWER,
    }),
  askingAgain: (place: Place, question: string): Finding =>
    at(place, { cause: 'prompt', expected: UNATTENDED, observed: `It keeps asking "${question}".`, advice: ANSWER }),
  hiddenWindow: (place: Place, program: string): Finding =>
    at(place, {
      cause: 'session_0',
      expected: 'A GUI program runs on the desktop, or with its silent switch.',
      observed: `${program} runs on ${nameOf(place)} where nobody can see or answer its windows.`,
      advice: 'Run it with "desktop: true", or with its silent switch.',
    }),
  diskFull: (place: Place, mount: string): Finding =>
    at(place, {
      cause: 'disk_full',
      expected: 'Free space in the guest.',
      observed: `${mount} on ${nameOf(place)} has no space left.`,
      advice: 'Free some, or give the machine a larger disk.',
    }),
  crash: (place: Place, { cause, line }: Crash, where: 'screen' | 'serial port'): Finding =>
    at(place, {
      cause,
      expected: 'The guest runs.',
      observed: `The ${where} of ${nameOf(place)} says "${line}".`,
      advice: 'Look at its screen, then restore a snapshot or restart it.',
    }),
  unresponsive: (place: Place, time: string): Finding =>
    at(place, {
      cause: 'unresponsive',
      expected: 'The shell answers while a command runs.',
      observed: `The shell of ${nameOf(place)} has been silent for ${time}.`,
      advice: 'The guest has hung or lost its network. Look at its screen.',
    }),
  notRunning: (place: Place, state: PowerState): Finding =>
    at(place, {
      cause: state === 'paused' || state === 'saved' ? 'vm_paused' : 'vm_died',
      expected: 'The VM runs until a step stops it.',
      observed: `${nameOf(place)} is ${state}, and no step asked for that.`,
      advice: "Start it again. The hypervisor's log may say why.",
    }),
  loop: (place: Place, { cycle, repeats }: Loop): Finding =>
    at(place, {
      cause: cycle.length > 1 ? 'oscillation' : 'loop',
      expected: 'Each action gets the pilot further.',
      observed: `It has done ${clip(cycle.map((title) => `"${title}"`).join(', then '), 200)} ${repeats + 1} times, with the same result.`,
      advice: 'Doing it again will not help: it takes another approach, a wait for a condition, or help.',
    }),
};
