// The watchdog's alarms that hold a job. Its step is not stopped: it may yet finish, or a person may help it along.
import type { HeldAlarm } from '../domain/job/messages.js';
import type { FlightState } from './flight-state.js';
import type { EventOutbox } from './event-outbox.js';

/** No word from anyone makes room on a disk. */
const isOfHost = ({ cause }: HeldAlarm): boolean => cause === 'host_disk_full';

/** A job that has already failed is not kept from its clean-up. */
export function holdingAlarm({ alarms, ending, section, stop }: FlightState): HeldAlarm | undefined {
  if (stop) return undefined;
  return alarms.find(isOfHost) ?? (ending || section === 'finally' ? undefined : alarms[0]);
}

export function dismissAlarms(state: FlightState, outbox: EventOutbox, by: string): void {
  for (const { alarm } of state.alarms.filter((held) => !isOfHost(held)))
    outbox.add({ type: 'watchdog.cleared', alarm, reason: 'dismissed', by }, `alarm/${alarm}/cleared`);
  state.alarms = state.alarms.filter(isOfHost);
}

/** With nobody to ask, the alarm that ends the job. */
export function fatalAlarm(state: FlightState): HeldAlarm | undefined {
  return holdingAlarm({ ...state, alarms: state.alarms.filter((held) => !isOfHost(held)) });
}
