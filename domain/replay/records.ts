// What healing adds to a job's black box.

export type HealingEvent = {
  type: 'step.healed';
  path: string;
  title: string;
  /** The lines that would take the place of those from `line` on. Absent if the repair cannot be written as steps. */
  edit?: Edit;
  /** Reference images that those lines name, relative to the black box. */
  images: string[];
  /** All of the job's edits so far. */
  diff: string;
};

export interface Edit {
  file: string;
  /** Counted from 1. */
  line: number;
  removed: number;
  added: string[];
}
