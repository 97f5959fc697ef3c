// Keeps a reply within a number of tokens with no tokenizer at hand. The estimate errs on the high side.

const PIECE = /[A-Z]?[a-z]{1,12}|\d{1,2}|"[:,]"?|\s+|[^]/gu;

export function estimateTokens(text: string): number {
  let tokens = 0;
  for (const [piece] of text.matchAll(PIECE)) tokens += costOf(piece);
  return Math.ceil(tokens);
}

/** The limit also holds for the text as JSON escapes it. */
export function clipTokens(text: string, limit: number): string {
  let tokens = 0;
  for (const { 0: piece, index } of text.matchAll(PIECE)) {
    if ((tokens += estimateTokens(JSON.stringify(piece).slice(1, -1))) > limit)
      return `${text.slice(0, index).trimEnd()}…`;
  }
  return text;
}

function costOf(piece: string): number {
  if (piece === ' ') return 0;
  const code = piece.codePointAt(0) ?? 0;
  if (code > 0x7f) return code > 0xffff ? 4 : code > 0x7ff ? 3 : 2;
  if (!/[a-z]/.test(piece)) return piece.length > 2 ? 1.5 : 1;
  // Words are cheap, and letters that make no word are not.
  const isWordLike = !/[^aeiouy]{4}/i.test(piece) && /[aeiouy]/i.test(piece);
  return Math.ceil(piece.length / (isWordLike ? 5 : 1.5));
}
