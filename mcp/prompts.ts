import { readFileSync } from 'node:fs';
import {
  ErrorCode,
  McpError,
  type GetPromptRequest,
  type GetPromptResult,
  type Prompt,
} from '@modelcontextprotocol/sdk/types.js';
import { clip } from '../domain/text/format.js';
import { packagePath } from '../host/primitives/version.js';

export const PROMPTS: Prompt[] = [
  {
    name: 'onboarding',
    title: 'Set up Checkride',
    description: 'Find out what machines and software you have, then plan and build the rest, up to a first job.',
    arguments: [{ name: 'goal', description: 'What you want to install or validate' }],
  },
];

/** The text is the plugin's skill, so that every client holds the same conversation. */
export function getPrompt({ name, arguments: { goal } = {} }: GetPromptRequest['params']): GetPromptResult {
  if (name !== 'onboarding')
    throw new McpError(ErrorCode.InvalidParams, `There is no prompt "${clip(name, 60)}". Use onboarding.`);
  const skill = readFileSync(packagePath('plugin', 'skills', 'onboarding', 'SKILL.md'), 'utf8');
  const text = skill.replace(/^---.*?^---\s*/ms, '') + (goal ? `\nWhat the user wants: ${goal}` : '');
  return { messages: [{ role: 'user', content: { type: 'text', text } }] };
}
