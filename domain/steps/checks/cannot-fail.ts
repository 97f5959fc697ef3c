// Commands and patterns that would pass whatever the machine did.

// The comments of sh, PowerShell, cmd, Python and Node.js. A field does not know which of them will read it.
const COMMENT_LINE = /^\s*(#|::|\/\/(\s|$)|@?rem(\s|$)|$)/i;

export function isOnlyComments(script: string): boolean {
  const lines = script.split(/\r\n?|\n/);
  let isInBlock = false;
  return lines.every((line) => {
    const rest = (isInBlock ? `<#${line}` : line).replace(/^(\s*<#((?!#>).)*#>)+/, '');
    isInBlock = /^\s*<#/.test(rest);
    return isInBlock || COMMENT_LINE.test(rest);
  });
}

/** Whether a valid `matches` pattern is content with the empty text at the start or at the end of any output. */
export function matchesAnything(pattern: string): boolean {
  if (/^\^\(?\.\*\)?\$$/.test(pattern)) return true;
  const isEmptyAt = (lastIndex: number, place: string): boolean =>
    ['', 'x', '!'].every((text) =>
      Object.assign(new RegExp(`(?:${pattern})${place}`, 'my'), { lastIndex: lastIndex && text.length }).test(text),
    );
  // A negative look-around depends on text that these samples lack.
  return (!pattern.includes('(?!') && isEmptyAt(0, '(?<![^])')) || (!pattern.includes('(?<!') && isEmptyAt(1, ''));
}
