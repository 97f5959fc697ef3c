// The plugin's skills and subagents as loose files. Outside a plugin they have no namespace, so each takes a prefix.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesIn } from '../../blackbox/paths.js';
import { packagePath } from '../../host/primitives/version.js';
import type { Places } from './agents.js';

/** The content of each file, by its path. */
export function skillFiles({ skills, subagents }: Places): Map<string, string> {
  return new Map([...copiesOf('skills', skills), ...(subagents ? copiesOf('agents', subagents) : [])]);
}

function copiesOf(kind: 'skills' | 'agents', target: string): [string, string][] {
  const source = packagePath('plugin', kind);
  return filesIn(source).map((path) => [
    join(target, `checkride-${path}`),
    readFileSync(join(source, path), 'utf8')
      .replace(/^(---\r?\nname: )/, '$1checkride-')
      .replaceAll('mcp__plugin_checkride_checkride__', 'mcp__checkride__')
      .replace(/\bcheckride:(?=[a-z])/g, 'checkride-'),
  ]);
}
