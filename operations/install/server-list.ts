// Reads and edits our entry in an agent's list of MCP servers. The rest of the text stays as it is, comments included.
import {
  applyEdits,
  findNodeAtLocation,
  modify,
  parse,
  parseTree,
  printParseErrorCode,
  type ParseError,
} from 'jsonc-parser';
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import { isMapping } from '../../domain/schema/document.js';

export interface ServerEntry {
  command: string;
  args: string[];
}

/** Each throws, with the reason, on a text that it does not understand. */
export interface ServerList {
  entryIn(text: string): unknown;
  add(text: string, entry: ServerEntry): string;
  remove(text: string): string;
}

const NAME = 'checkride';
const lineEndOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

const json: ServerList = {
  entryIn(text) {
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (first)
      throw new Error(`${printParseErrorCode(first.error)} at line ${text.slice(0, first.offset).split('\n').length}`);
    const settings = value ?? {};
    const mcpServers = isMapping(settings) ? (settings.mcpServers ?? {}) : undefined;
    if (!isMapping(mcpServers)) throw new Error('it is not an object with an object under "mcpServers"');
    return mcpServers[NAME];
  },
  add: (text, entry) => editJson(text.trim() === '' ? '{}\n' : text, entry),
  remove(text) {
    const tree = parseTree(text);
    const property = tree && findNodeAtLocation(tree, ['mcpServers', NAME])?.parent;
    if (!property) return text;
    // The library's own removal takes the comments beside a property with it.
    const [before, after] = [text.slice(0, property.offset), text.slice(property.offset + property.length)];
    return /^\s*,/.test(after) ? before + after.replace(/^\s*,\s*/, '') : editJson(text, undefined);
  },
};

function editJson(text: string, entry: ServerEntry | undefined): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: lineEndOf(text) };
  return applyEdits(text, modify(text, ['mcpServers', NAME], entry, { formattingOptions, getInsertionIndex: () => 0 }));
}

const TOML_TABLE = /^\[mcp_servers\.checkride\][ \t]*\r?\n(?:(?:command|args)[ \t]*=.*(?:\r?\n|$))*/m;

const toml: ServerList = {
  entryIn(text) {
    const { mcp_servers } = parseToml(text);
    const entry = isMapping(mcp_servers) ? (mcp_servers as Record<string, unknown>)[NAME] : undefined;
    return entry && (JSON.parse(JSON.stringify(entry)) as unknown);
  },
  add(text, entry) {
    const table = `${stringifyToml({ mcp_servers: { [NAME]: entry } }).trim()}\n`;
    const gap = text === '' ? '' : text.endsWith('\n') ? '\n' : '\n\n';
    return text + (gap + table).replaceAll('\n', lineEndOf(text));
  },
  remove: (text) => text.replace(TOML_TABLE, ''),
};

export function serverListOf(file: string): ServerList {
  return file.endsWith('.toml') ? toml : json;
}
