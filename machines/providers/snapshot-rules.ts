// What every driver says about snapshots, so that a plan behaves alike on all of them.
import { badInput, machineFault, type CheckrideError } from '../../domain/errors.js';
import { clip } from '../../domain/text/format.js';

const LONGEST_NAME_BYTES = 100;

export function checkSnapshotName(name: string): void {
  // VirtualBox keeps names in XML, which has no way to write most control characters.
  const isStorable = !/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/u.test(name);
  if (name !== '' && Buffer.byteLength(name) <= LONGEST_NAME_BYTES && isStorable) return;
  throw badInput(
    `${JSON.stringify(clip(name, 120))} cannot name a snapshot. Use 1 to ${LONGEST_NAME_BYTES} bytes of printable text.`,
  );
}

export function missingSnapshot(machine: string, id: string): CheckrideError {
  return machineFault(`"${machine}" has no snapshot with the id ${id}. List its snapshots and pick one.`);
}
