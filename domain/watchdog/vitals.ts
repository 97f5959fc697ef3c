// What a machine says of its own activity, and whether two such readings show work being done.
//
// Rows are tab-separated:
//   counters  CLOCK_MS  OWN_CPU_MS  OTHERS_CPU_MS  DISK_BYTES  RECEIVED_BYTES
//   process   PID  NAME  WRITTEN_BYTES  MARK  COMMAND_LINE     (one of the command's own; `orphan` for one left behind)
//   disk      MOUNT  USED_KIB  FREE_KIB

export interface GuestProcess {
  pid: string;
  name: string;
  written: number;
  /** `terminal`: it waits for a terminal's input. `hidden`: it is a GUI program in session 0. */
  mark: string;
  line: string;
}

export interface Vitals {
  /** Absent on a system that does not tell. */
  counters?: { clock: number; ownCpu: number; othersCpu: number; disk: number; received: number };
  processes: GuestProcess[];
  orphans: GuestProcess[];
  disks: { mount: string; used: number; free: number }[];
}

/** For each second. They lie above what an idle system and Checkride's own looks cause. */
const WORKING = { cpuMs: 50, diskBytes: 32 * 1024, receivedBytes: 16 * 1024, storedKib: 1 };
/** A shorter time between two readings counts as this long, so that one clock tick is not taken for work. */
const SHORTEST_SPAN_S = 2;
const FULL_KIB = 256;

export function parseVitals(text: string): Vitals {
  const vitals: Vitals = { processes: [], orphans: [], disks: [] };
  for (const [kind, ...fields] of text.split(/\r?\n/).map((row) => row.split('\t'))) {
    const [first = '', name = '', , mark = '', line = ''] = fields;
    const [a = 0, b = 0, c = 0, d = 0, e = 0] = fields.map((field) => Number(field) || 0);
    const process = { pid: first, name, written: c, mark, line: line.trim() };
    if (kind === 'counters') vitals.counters = { clock: a, ownCpu: b, othersCpu: c, disk: d, received: e };
    if (kind === 'process') vitals.processes.push(process);
    if (kind === 'orphan') vitals.orphans.push(process);
    if (kind === 'disk' && !vitals.disks.some(({ mount }) => mount === first))
      vitals.disks.push({ mount: first, used: b, free: c });
  }
  return vitals;
}

/** `own` is the command's processes. `machine` is the rest, for an installer often hands its work to a service. */
export function workBetween(before: Vitals, after: Vitals): 'own' | 'machine' | undefined {
  const [was, is] = [before.counters, after.counters];
  if (!was || !is || is.clock < was.clock) return 'own';
  const seconds = Math.max(SHORTEST_SPAN_S, (is.clock - was.clock) / 1000);
  const rate = (counter: keyof typeof is): number => (is[counter] - was[counter]) / seconds;
  const earlier = (pid: string): GuestProcess | undefined => before.processes.find((known) => known.pid === pid);
  const hasWritten = after.processes.some(({ pid, written }) => written !== (earlier(pid)?.written ?? 0));
  const isSleeping = after.processes.some(({ pid, line }) => earlier(pid) && /^(\S*\/)?sleep \d/.test(line));
  if (rate('ownCpu') >= WORKING.cpuMs || hasWritten || isSleeping) return 'own';
  const stored = after.disks.map(({ mount, used }) =>
    Math.abs(used - (before.disks.find((disk) => disk.mount === mount)?.used ?? used)),
  );
  const isBusy =
    rate('othersCpu') >= WORKING.cpuMs ||
    rate('disk') >= WORKING.diskBytes ||
    rate('received') >= WORKING.receivedBytes ||
    Math.max(0, ...stored) / seconds >= WORKING.storedKib;
  return isBusy ? 'machine' : undefined;
}

export function fullDiskOf({ disks }: Vitals): string | undefined {
  return disks.find(({ used, free }) => free < FULL_KIB && free < used / 100)?.mount;
}
