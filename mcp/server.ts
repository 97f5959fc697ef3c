// The MCP face of operations/. This is the only file that knows the SDK.
import { readFileSync } from 'node:fs';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { CheckrideError, messageOf } from '../domain/errors.js';
import { suggestion } from '../domain/spelling.js';
import { clip } from '../domain/text.js';
import { packageVersion } from '../host/version.js';
import { within } from '../host/waiting.js';
import { findTool, TOOLS } from '../operations/index.js';
import { DEFAULT_TOOLSETS, TOOL_CALL_MS, TOOLSETS, type Operation, type Result } from '../operations/operation.js';
import type { Session } from '../operations/session.js';
import { INSTRUCTIONS } from './instructions.js';

export interface ServerOptions {
  toolsets?: string[];
  readOnly?: boolean;
}

// An operation answers by its own deadline. This catches a program on the host that hangs under one.
const LAST_RESORT_MS = TOOL_CALL_MS + 4000;

/** Returns when the client has gone. */
export async function serveStdio(session: Session, options: ServerOptions): Promise<void> {
  const server = createServer(session, options);
  await server.connect(new StdioServerTransport());
  await new Promise((resolve) => process.stdin.once('close', resolve).once('end', resolve));
}

export function createServer(session: Session, options: ServerOptions): Server {
  const offered = offeredTools(options);
  const server = new Server(
    { name: 'checkride', version: packageVersion() },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.oninitialized = () => (session.actor = `mcp:${clip(server.getClientVersion()?.name ?? 'client', 60)}`);
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: offered.map(describeTool) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }): Promise<CallToolResult> => {
    try {
      const call = { session, signal, deadline: Date.now() + TOOL_CALL_MS };
      const result = await within(LAST_RESORT_MS, findTool(params.name, offered).invoke(params.arguments, call));
      if (result) return replyOf(result);
      throw new CheckrideError(
        'host',
        `${params.name} got no answer from the host in time, and may still act. Look at job_list, or call doctor.`,
      );
    } catch (error) {
      return { isError: true, content: [{ type: 'text', text: messageOf(error) }] };
    }
  });
  return server;
}

function offeredTools({ toolsets = [...DEFAULT_TOOLSETS], readOnly }: ServerOptions): Operation[] {
  const choices = [...TOOLSETS, 'all'];
  const unknown = toolsets.find((name) => !choices.includes(name));
  if (unknown !== undefined)
    throw new CheckrideError('input', `There is no toolset "${unknown}". ${suggestion(unknown, choices)}`);
  const isWanted = ({ toolset }: Operation): boolean => toolsets.some((name) => name === 'all' || name === toolset);
  return TOOLS.filter((tool) => isWanted(tool) && (!readOnly || tool.effect === 'read'));
}

function describeTool({ name, description, input, effect }: Operation): Tool {
  // Some clients refuse a schema that names its draft.
  const { $schema, ...inputSchema } = z.toJSONSchema(input, {
    io: 'input',
    unrepresentable: 'any',
    override: useOutline,
  });
  const annotations =
    effect === 'read' ? { readOnlyHint: true } : { readOnlyHint: false, destructiveHint: effect === 'destroy' };
  return { name, description, inputSchema: inputSchema as Tool['inputSchema'], annotations };
}

/** A field whose whole schema would crowd a model's context gives a shorter one as its `outline`. */
function useOutline({ jsonSchema }: { jsonSchema: Record<string, unknown> }): void {
  const { outline } = jsonSchema;
  if (!outline) return;
  for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
  Object.assign(jsonSchema, outline);
}

// Some clients show a model only the structured part, and others only the text, so each holds all that matters.
function replyOf({ value, text, standing, images = [] }: Result): CallToolResult {
  // A command that ran and exited with a code is an answer, not a failure of the tool.
  const isError = standing === 'failed' && typeof (value as { exit_code?: unknown }).exit_code !== 'number';
  const pictures = images.map((file) => ({
    type: 'image' as const,
    mimeType: 'image/png',
    data: readFileSync(file, 'base64'),
  }));
  return {
    content: [{ type: 'text', text }, ...pictures],
    structuredContent: { ...value },
    ...(isError && { isError }),
  };
}
