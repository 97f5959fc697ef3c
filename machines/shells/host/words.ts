// A host program's words travel as variables, so that no shell reads them and no file holds them.
import type { Command } from '../../shell.js';

export function wordsAsScript(words: string[]): { script: Command['script']; variables: Record<string, string> } {
  const named = words.map((word, index) => [`CHECKRIDE_WORD_${index}`, word] as const);
  return {
    script: ['exec', ...named.flatMap(([variable]) => [' ', { variable }])],
    variables: Object.fromEntries(named),
  };
}

export function wordsOf({ script, env }: Command): string[] {
  return script.flatMap((part) => (typeof part === 'string' ? [] : (env[part.variable] ?? '')));
}
