// Which tools a server offers.
import { readFileSync } from 'node:fs';
import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { DEFAULT_TOOLSETS, requireToolsets } from '../operations/toolsets.js';
import type { CatalogueEntry } from './catalogue.js';

export interface Offer {
  toolsets?: string[];
  readOnly?: boolean;
  /** The one machine that its callers may use. */
  machine?: string;
}

let catalogue: CatalogueEntry[] | undefined;

export function offeredTools({ toolsets = [...DEFAULT_TOOLSETS], readOnly, machine }: Offer): Tool[] {
  requireToolsets(toolsets);
  catalogue ??= JSON.parse(readFileSync(new URL('catalogue.json', import.meta.url), 'utf8')) as CatalogueEntry[];
  return catalogue
    .filter(({ toolset }) => toolsets.some((name) => name === 'all' || name === toolset))
    .filter(({ tool }) => !readOnly || tool.annotations?.readOnlyHint)
    .map(({ tool }) => (machine === undefined ? tool : withoutMachine(tool)));
}

function withoutMachine(tool: Tool): Tool {
  const { properties: { vm_name, ...properties } = {}, required = [] } = tool.inputSchema;
  const rest = required.filter((field) => field !== 'vm_name');
  return { ...tool, inputSchema: { ...tool.inputSchema, properties, required: rest.length > 0 ? rest : undefined } };
}
