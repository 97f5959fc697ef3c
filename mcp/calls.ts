// One call of a tool, from MCP's request to its result.
import { readFileSync } from 'node:fs';
import type { CallToolRequest, CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { hostFault, messageOf } from '../domain/errors.js';
import { within } from '../host/primitives/waiting.js';
import { aimAtPin } from '../operations/access/pin.js';
import { TOOL_CALL_MS, type Call, type Result } from '../operations/call.js';
import { findTool, TOOLS } from '../operations/index.js';

// An operation answers by its own deadline. This catches a program on the host that hangs under one.
const LAST_RESORT_MS = TOOL_CALL_MS + 4000;

export async function callTool(
  { name, arguments: given }: CallToolRequest['params'],
  offered: Tool[],
  caller: Omit<Call, 'deadline'>,
): Promise<CallToolResult> {
  try {
    const tool = findTool(
      name,
      TOOLS.filter((operation) => offered.some((each) => each.name === operation.name)),
    );
    const call = { ...caller, deadline: Date.now() + TOOL_CALL_MS };
    const result = await within(LAST_RESORT_MS, tool.invoke(aimAtPin(tool, given, call.session), call));
    if (result) return replyOf(result);
    throw hostFault(
      `${name} got no answer from the host in time, and may still act. Look at job_list, or call doctor.`,
    );
  } catch (error) {
    return { isError: true, content: [{ type: 'text', text: messageOf(error) }] };
  }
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
