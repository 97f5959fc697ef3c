import type { JobEvent } from '../job/event.js';
import { oneLine } from '../text/format.js';
import type { TodoEdit } from './todo.js';

/** A pilot's events as lines of a job's log. A model's words are kept to one line, so that they cannot forge another. */
export function describePilotEvent(event: JobEvent): string | undefined {
  switch (event.type) {
    case 'pilot.turn': {
      const { turn, reception, stop_reason, reflection, intent, notes } = event;
      if (notes) return `turn ${turn}: hands over to a new segment: ${oneLine(notes)}`;
      if (reception !== 'kept') return `turn ${turn}: the reply was not used (${stop_reason})`;
      const words = [reflection, intent].filter(Boolean).join(' → ');
      return words ? `turn ${turn}: ${oneLine(words)}` : undefined;
    }
    case 'pilot.waiting':
      return `waiting for the model until ${event.until}: ${event.reason}`;
    case 'pilot.todo':
      return `TODO edited by ${event.actor}: ${oneLine(describeEdit(event.edit))}`;
    case 'pilot.budget':
      return event.actor === 'settings' ? undefined : `budget changed by ${event.actor}`;
    case 'pilot.attached':
      return `flown by ${event.actor}`;
    case 'pilot.claim':
      return `the pilot ${event.achieved ? 'claims' : 'gives up'}: ${oneLine(event.text)}`;
    case 'pilot.sent_back':
      return `checks failed, so the pilot is sent back (attempts left: ${event.attempts_left})`;
    case 'call.refused':
      return `refused a call: ${event.reason}`;
    default:
      return undefined;
  }
}

function describeEdit({ add = [], update = [], remove = [] }: TodoEdit): string {
  return [
    ...add.map((text) => `added "${text}"`),
    ...update.map(({ id, state, text }) => `${id} is ${[state, text && `"${text}"`].filter(Boolean).join(', ')}`),
    ...remove.map((id) => `removed ${id}`),
  ].join('; ');
}
