export type Item = 'event' | 'job' | 'frame' | 'output' | 'transcript' | 'download' | 'footage' | 'video' | 'cache';

export interface Fault {
  what: 'changed' | 'removed' | 'reordered' | 'added';
  item: Item;
  /** Relative to the black box. */
  path: string;
  /** The event that is at fault, or that names the file. */
  seq?: number;
  message: string;
}

export interface Findings {
  problems: Fault[];
  /** What is worth knowing and is no tampering, such as a write that a crash tore. */
  notes: string[];
}

export function eventFault(what: Fault['what'], message: string, where?: Partial<Pick<Fault, 'path' | 'seq'>>): Fault {
  return { what, item: 'event', path: 'events', ...where, message };
}
