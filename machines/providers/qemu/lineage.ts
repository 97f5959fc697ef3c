// Which snapshot descends from which. A qcow2 file keeps only a flat list.
import { join } from 'node:path';
import type { Snapshot, SnapshotNode } from '../../../domain/machine/machine.js';
import { readJson, replaceFile } from '../../../host/primitives/files.js';

interface Stored {
  current: string | null;
  parents: Record<string, string | null>;
  /** The overlay's stamp when it last held exactly the current snapshot. */
  stamp?: string;
}

/** It also keeps snapshots that were removed or never finished. Their children pass to the nearest one that exists. */
export class Lineage {
  private readonly file: string;

  constructor(folder: string) {
    this.file = join(folder, 'snapshots', 'lineage.json');
  }

  add(id: string): void {
    const { current, parents } = this.read();
    this.write({ current: id, parents: { ...parents, [id]: current } });
  }

  moveTo(id: string, stamp?: string): void {
    this.write({ ...this.read(), current: id, stamp });
  }

  isAt(id: string, stamp: string): boolean {
    const stored = this.read();
    return stored.current === id && stored.stamp === stamp;
  }

  place(snapshots: Snapshot[]): SnapshotNode[] {
    const { current, parents } = this.read();
    const existing = new Set(snapshots.map(({ id }) => id));
    const nearest = (from: string | null = null): string | null => {
      let id = from;
      while (id !== null && !existing.has(id)) id = parents[id] ?? null;
      return id;
    };
    return snapshots.map(({ id, name }) => ({
      id,
      name,
      parent: nearest(parents[id]),
      current: id === nearest(current),
    }));
  }

  private read(): Stored {
    return readJson<Stored>(this.file) ?? { current: null, parents: {} };
  }

  private write(stored: Stored): void {
    replaceFile(this.file, JSON.stringify(stored));
  }
}
