// Where each coding agent looks for MCP servers and skills.
import { join } from 'node:path';

export const AGENT_NAMES = ['claude', 'codex', 'gemini', 'cursor'] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

export interface Places {
  /** The file that lists its MCP servers. */
  config: string;
  skills: string;
  subagents?: string;
}

interface Agent {
  title: string;
  /** `root` is the project's folder, or with `isGlobal` the user's home. */
  places(root: string, isGlobal: boolean, variables: NodeJS.ProcessEnv): Places;
  /** What it asks of the user before it starts a project's server. */
  localNote?: string;
}

export const AGENTS: Record<AgentName, Agent> = {
  claude: {
    title: 'Claude Code',
    places: (root, isGlobal, { CLAUDE_CONFIG_DIR }) => {
      const moved = isGlobal ? CLAUDE_CONFIG_DIR || undefined : undefined;
      const folder = moved ?? join(root, '.claude');
      const config = join(moved ?? root, isGlobal ? '.claude.json' : '.mcp.json');
      return { config, skills: join(folder, 'skills'), subagents: join(folder, 'agents') };
    },
    localNote: 'It asks you to approve the server when it next starts here.',
  },
  codex: {
    title: 'Codex',
    places: (root, isGlobal, { CODEX_HOME }) => ({
      config: join((isGlobal && CODEX_HOME) || join(root, '.codex'), 'config.toml'),
      skills: join(root, '.agents', 'skills'),
    }),
    localNote: "It reads a project's settings only once you trust the project.",
  },
  gemini: {
    title: 'Gemini CLI',
    places: (root) => ({ config: join(root, '.gemini', 'settings.json'), skills: join(root, '.gemini', 'skills') }),
  },
  cursor: {
    title: 'Cursor',
    places: (root) => ({ config: join(root, '.cursor', 'mcp.json'), skills: join(root, '.cursor', 'skills') }),
  },
};
