// What can be asked of a guest's operating system, and changed in it, in the same words on Linux and Windows.
import { z } from 'zod';
import { duration, flag, integer, text } from '../schema/fields.js';

export const GUEST_FILE_BYTES = 256 * 1024;

const path = text.max(4096).describe('In the guest; relative to the home folder');
const elevated = flag.optional().describe('As root, or as an administrator');
const match = text.max(200).optional().describe('Only rows that hold this text, in any letter case');
const limit = integer(1, 1000).default(100).describe('The most rows to return');
const registryKey = text
  .max(2000)
  .regex(
    /^(HKLM|HKCU|HKCR|HKU|HKEY_(LOCAL_MACHINE|CURRENT_USER|CLASSES_ROOT|USERS)):?(\\|$)/i,
    'must start with HKLM\\, HKCU\\, HKCR\\ or HKU\\.',
  )
  .describe('Such as HKLM\\SOFTWARE\\Acme');

export const guestQueries = {
  info: {},
  processes: { match, limit },
  services: { match, limit },
  logs: {
    source: text.max(200).optional().describe('A systemd unit, or an event log (by default System and Application)'),
    level: z.enum(['error', 'warning', 'all']).default('all').describe('The mildest level to include'),
    since: duration.optional().describe('How far back, such as 10m'),
    match,
    limit,
    elevated,
  },
  resources: {},
  addresses: { match, limit },
  windows: { match, limit },
  resolution: {},
  registry_read: { key: registryKey, match, limit },
  file_list: { path, match, limit, elevated },
  file_stat: { path, elevated },
  file_read: {
    path,
    offset: integer(-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER)
      .default(0)
      .describe('In bytes; a negative one counts from the end'),
    bytes: integer(1, GUEST_FILE_BYTES).default(16 * 1024),
    encoding: z.enum(['text', 'base64']).default('text'),
    elevated,
  },
};

export const guestChanges = {
  focus: { window: text.max(500).describe("A window's id, or a part of its title that no other window has") },
  registry_write: {
    key: registryKey,
    name: z.string().max(2000).describe('Empty for the default value'),
    type: z.enum(['string', 'expand_string', 'multi_string', 'dword', 'qword', 'binary']).default('string'),
    value: z.string().max(16_000).describe('A number in decimal or 0x hex, binary as hex, multi_string one a line'),
  },
  // As base64, so that nothing in it reads as a {{…}} value.
  file_write: { path, base64: z.base64(), elevated },
  file_mkdir: { path, elevated },
  file_delete: { path, recursive: flag.optional().describe('Also a folder that is not empty'), elevated },
};

type Queries = typeof guestQueries;
export type GuestQuery = { [Task in keyof Queries]: { task: Task } & Shaped<Queries[Task]> }[keyof Queries];
export type GuestAnswer = Record<string, unknown>;

type Shaped<Shape extends z.ZodRawShape> = keyof Shape extends never ? unknown : z.infer<z.ZodObject<Shape>>;
