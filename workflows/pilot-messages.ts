import type { PilotMessage } from '../domain/messages.js';
import type { FlightState } from './flight-state.js';
import type { Logbook } from './logbook.js';

const QUEUED_CALLS = 50;

/** Takes what an attached pilot or an operator says. Each sender waits for the event that bears its message's id. */
export function receiveForPilot(message: PilotMessage, state: FlightState, logbook: Logbook): void {
  const { id, actor } = message;
  const receipt = `message/${id}`;
  const refuse = (reason: string): void => logbook.add({ type: 'call.refused', call: id, reason }, receipt);
  const sortie = state.sortie?.attached ? state.sortie : undefined;
  const isPilot = sortie !== undefined && !sortie.relieved.includes(actor);
  if (isPilot && message.type !== 'todo') state.heard_at = Date.now();
  switch (message.type) {
    case 'hold':
      if (state.taken_over_by === undefined) state.paused = message.held;
      return;
    case 'todo':
      return logbook.add({ type: 'pilot.todo', edit: message.edit, actor }, receipt);
    case 'act':
      if (state.acts.length >= QUEUED_CALLS) return refuse(`${QUEUED_CALLS} calls are waiting already. Call again.`);
      return void state.acts.push(message);
    case 'attach':
      if (!sortie) return refuse('It is not at a step for an attached pilot.');
      sortie.relieved = [...sortie.relieved, sortie.actor].filter((other) => other !== actor).slice(-QUEUED_CALLS);
      sortie.actor = actor;
      state.heard_at = Date.now();
      return logbook.add({ type: 'pilot.attached', actor }, receipt);
    case 'read':
      return isPilot ? logbook.add({ type: 'pilot.read', read: message.read }, receipt) : refuse(NOT_YOURS);
    case 'finish':
      if (!isPilot) return refuse(NOT_YOURS);
      if (state.paused) return refuse('The job is paused or taken over. Wait until it is resumed.');
      sortie.claim ??= message.claim;
      return logbook.add({ type: 'pilot.read', read: [] }, receipt);
    default:
      return logbook.add({ type: 'signal.dropped', reason: 'this release does not know its type.' });
  }
}

const NOT_YOURS = 'You are not its attached pilot. To pick it up, call job_open with its job_id.';
