// The `guest` toolset. Its reads need no lease, so they also work on a machine that a job holds.
import { z } from 'zod';
import { badInput } from '../../domain/errors.js';
import {
  GUEST_FILE_BYTES,
  guestChanges,
  guestQueries,
  type GuestAnswer,
  type GuestQuery,
} from '../../domain/machine/guest.js';
import { formatBytes, printable } from '../../domain/text/format.js';
import type { Effect } from '../call.js';
import { defineOperation, type Operation } from '../operation.js';
import { formatFacts, formatTable } from '../table.js';
import { defineDirectTool } from './direct-tool.js';
import { vmName } from './direct.js';
import { resolveLogin, timeForShellRead } from './look.js';

const QUERIES: Record<GuestQuery['task'], string> = {
  info: "The guest's host name, operating system, user and uptime.",
  processes: "The guest's processes, the largest in memory first.",
  services: "The guest's services and their state.",
  logs: "The last entries of the guest's journal or event log, oldest first.",
  resources: "The guest's memory, load (in busy processors) and system disk.",
  addresses: "The guest's IP addresses, but for loopback and link-local ones.",
  windows: "The windows on the logged-on user's desktop, and which has the focus.",
  resolution: "The size of the guest's screen in pixels.",
  registry_read: 'The values and subkeys of a Windows registry key.',
  file_list: 'What a folder in the guest holds.',
  file_stat: 'Whether a path exists in the guest, and its type, size and time.',
  file_read: 'One page of a file in the guest. Go on from next_offset, or take a whole file with vm_file.',
};

export const GUEST_TOOLS: Operation[] = [
  ...Object.entries(QUERIES).map(([task, description]) => queryTool(task as GuestQuery['task'], description)),
  changeTool('focus', 'act', 'Bring a window to the front and give it the focus.'),
  changeTool('registry_write', 'destroy', 'Set a Windows registry value, making its key if need be.'),
  defineDirectTool({
    name: 'guest_file_write',
    toolset: 'guest',
    effect: 'destroy',
    description: `Create or replace a file of up to ${formatBytes(GUEST_FILE_BYTES)} in the guest, exactly as given. For more, use vm_file.`,
    input: z.strictObject({
      vm_name: vmName,
      path: guestChanges.file_write.path,
      content: z.string(),
      encoding: guestQueries.file_read.encoding,
      elevated: guestChanges.file_write.elevated,
    }),
    action: ({ content, encoding, ...file }) => ({
      kind: 'guest',
      file_write: { ...file, base64: toBase64(content, encoding) },
    }),
  }),
  changeTool('file_mkdir', 'act', 'Make a folder in the guest, and those above it.'),
  changeTool(
    'file_delete',
    'destroy',
    'Delete a file, a link or a folder in the guest. One that is already gone is fine.',
  ),
];

function queryTool(task: GuestQuery['task'], description: string): Operation {
  return defineOperation({
    name: `guest_${task}`,
    toolset: 'guest',
    effect: 'read',
    description,
    input: z.strictObject({ vm_name: vmName, ...guestQueries[task] }),
    handle: async ({ vm_name, ...fields }, { session, deadline }) => {
      const query = { task, ...fields } as GuestQuery;
      const withinMs = timeForShellRead(deadline);
      return session.engine.read('guest', { ...(await resolveLogin(session, vm_name)), query, withinMs }, deadline);
    },
    format: formatAnswer,
  });
}

function changeTool(task: keyof typeof guestChanges, effect: Effect, description: string): Operation {
  return defineDirectTool({
    name: `guest_${task}`,
    toolset: 'guest',
    effect,
    description,
    input: z.strictObject({ vm_name: vmName, ...guestChanges[task] }),
    action: (fields) => ({ kind: 'guest', [task]: fields }),
  });
}

function toBase64(content: string, encoding: 'text' | 'base64'): string {
  const base64 = encoding === 'text' ? Buffer.from(content).toString('base64') : content.replace(/\s/g, '');
  if (Buffer.byteLength(base64, 'base64') > GUEST_FILE_BYTES) {
    throw badInput(`"content" is past the limit of ${formatBytes(GUEST_FILE_BYTES)}. Upload it with vm_file.`);
  }
  if (z.base64().safeParse(base64).success) return base64;
  throw badInput('"content" is not base64. Correct it, or leave "encoding" out for text.');
}

function formatAnswer({ content, lines, total, ...rest }: GuestAnswer): string {
  if (Array.isArray(lines)) return printable(lines.join('\n')) || 'No entries.';
  if (typeof content === 'string') {
    return (
      printable(content) +
      (typeof rest.next_offset === 'number' ? `\n… More follows from offset ${rest.next_offset}.` : '')
    );
  }
  const cell = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  if (typeof total !== 'number') return formatFacts(Object.entries(rest).map(([fact, value]) => [fact, cell(value)]));
  const rows = Object.values(rest).flat() as object[];
  if (!rows[0]) return 'None.';
  const table = formatTable(
    Object.keys(rows[0]).map((name) => name.toUpperCase()),
    rows.map((row) => Object.values(row).map(cell)),
  );
  return rows.length < total
    ? `${table}\n… and ${total - rows.length} more. Narrow it with "match", or raise "limit".`
    : table;
}
