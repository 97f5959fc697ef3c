// The columns that the scripts print for each task, in order.
import { clip } from '../../domain/text/format.js';

export type Row = Record<string, string | number | boolean | null>;
type Column = (field: string) => Row[string];

const LONGEST_FIELD = 4096;
const text: Column = (field) => clip(field, LONGEST_FIELD);
const prose: Column = (field) => clip(field.trim(), 1000);
const number: Column = (field) => (field === '' ? null : Number(field));
const flag: Column = (field) => field === '1';
const time: Column = (field) => new Date(Number(field) * 1000).toJSON();
const entry = { type: text, bytes: number, modified: time, attributes: text };

const COLUMNS = {
  info: { hostname: text, system: prose, version: text, architecture: text, user: text, uptime_seconds: number },
  processes: { pid: number, parent: number, name: text, memory_bytes: number, cpu_seconds: number, command: prose },
  services: { name: text, state: text, description: prose },
  logs: { line: prose },
  resources: {
    memory_bytes: number,
    memory_available_bytes: number,
    processors: number,
    load: number,
    disk_bytes: number,
    disk_available_bytes: number,
  },
  addresses: { interface: text, address: text },
  windows: { id: text, title: text, pid: number, x: number, y: number, width: number, height: number, focused: flag },
  resolution: { width: number, height: number },
  registry_read: { name: text, type: text, value: text },
  file_list: { name: text, ...entry },
  file_stat: { path: text, ...entry },
};

export function parseRows(task: keyof typeof COLUMNS, output: string): Row[] {
  const columns = Object.entries(COLUMNS[task]);
  const fields = output.split('\0').slice(0, -1);
  return Array.from({ length: Math.floor(fields.length / columns.length) }, (_, row) =>
    Object.fromEntries(
      columns.map(([name, read], column) => [name, read(fields[row * columns.length + column] ?? '')]),
    ),
  );
}
