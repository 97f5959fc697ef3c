// The host's files that a plan sends or compares a screen with. A job fixes them when it starts.

export interface FixedFile {
  /** The path or glob with its variables filled in, and the folders against which it is tried. */
  pattern: string;
  folders: string[];
  /** Absent for a file that is still to be made. */
  found?: {
    path: string;
    /** Changes whenever the file is written or replaced. */
    stamp: string;
    /** Absent for a large one, which the worker hashes so that the caller need not wait. */
    sha256?: string;
  };
}

export const keyOfFile = ({ pattern, folders }: FixedFile): string => JSON.stringify([pattern, folders]);
