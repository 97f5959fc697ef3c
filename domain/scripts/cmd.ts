// Writes a batch file for cmd.exe. Each hole becomes a delayed expansion, which cmd fills in after it has parsed the
// line. Where cmd or a program parses the result again, a value that would be read as syntax is refused.
import { badInput } from '../errors.js';
import type { ScriptPart } from './script.js';

const HOLE = '\0';
const WORD = /(?:\^.|"[^"]*"?|[^\s"&|<>()^])+|[&|]+/g;
const PARSED_AGAIN = /(?<!\|)\|(?!\|)|\b(?:call|for|start|cmd|powershell|pwsh)\b|\.(?:bat|cmd)\b/i;
// These take the rest of the command as it stands, so quotes would become part of the text.
const TAKES_TEXT = /^@?(?:echo|set|title|rem)(?![\w-])/i;

export function writeCmdScript(parts: ScriptPart[], values: Record<string, string>): string {
  const variables = parts.flatMap((part) => (typeof part === 'string' ? [] : [part.variable]));
  const lines = parts
    .map((part) => (typeof part === 'string' ? part : HOLE))
    .join('')
    .split(/\r?\n/);
  const isDelayed = variables.length > 0;
  const body = lines.map((line) => {
    if (!isDelayed) return line;
    return quoteHoles(escapeMarks(line)).replaceAll(HOLE, () => {
      const variable = variables.shift() ?? '';
      checkValue(values[variable] ?? '', line);
      return `!${variable}!`;
    });
  });
  const head = ['@echo off', 'chcp 65001 >nul', ...(isDelayed ? ['setlocal EnableDelayedExpansion'] : [])];
  return [...head, ...body, '', 'exit /b %errorlevel%', ''].join('\r\n');
}

/** Delayed expansion would eat the user's own ! and, on a line that has one, a further level of ^. */
function escapeMarks(line: string): string {
  if (!line.includes(HOLE) && !line.includes('!')) return line;
  return line.replace(/"[^"]*"?|\^[\^!]|\^(?=\0)|\^.|!/g, (piece) => {
    if (piece.startsWith('"')) return piece.replace(/[!^]/g, '^$&');
    if (piece.endsWith('!')) return '^^!';
    return piece === '^^' || piece === '^' ? '^^^^' : piece;
  });
}

/** Quotes each bare word that has a hole, so that a value with spaces stays one argument. */
function quoteHoles(line: string): string {
  let isText = false;
  return line.replace(WORD, (word: string, at: number) => {
    if (/^[&|]/.test(word)) isText = false;
    else if (TAKES_TEXT.test(word)) isText = true;
    const isRedirection = /[<>]\s*$/.test(line.slice(0, at));
    if ((isText && !isRedirection) || !word.includes(HOLE)) return word;
    return word.replace(/"[^"]*"?|[^"]+/g, (piece) => (piece.startsWith('"') ? piece : quoteBare(piece)));
  });
}

function quoteBare(piece: string): string {
  // NAME= and /switch: stay outside the quotes, where msiexec and cmd's own comparisons want them.
  return piece.replace(/(^(?:[-/][\w-]+:|[-/]*[\w.-]+=(?!=))|==|^)((?:(?!==).)*)/g, (_, name: string, rest: string) =>
    rest.includes(HOLE) ? `${name}"${rest.replace(/\^(.)/g, '$1')}"` : name + rest,
  );
}

function checkValue(value: string, line: string): void {
  const [forbidden, where] = PARSED_AGAIN.test(line)
    ? [/["\r\n&|<>^%!()]/, 'on a line that cmd parses twice (a pipe, call, for, start or another script)']
    : [/["\r\n]/, 'in a cmd script'];
  const found = forbidden.exec(value);
  if (!found) return;
  const what = /[\r\n]/.test(found[0]) ? 'a line break' : 'a character that cmd reads as syntax';
  throw badInput(`A {{…}} value holds ${what}, which is not safe ${where}. Use PowerShell for this step.`);
}
