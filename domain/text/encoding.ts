// The one place where the bytes of a user's or a guest's file become text. Nothing is guessed, because a wrong guess
// would change a command without a word.
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { refusal } from '../errors.js';

/** UTF-16 if a byte order mark says so, and otherwise UTF-8. */
export function encodingOf(start: Uint8Array): string {
  return getBOMEncoding(start) ?? 'utf-8';
}

/** Bytes that are not valid become U+FFFD. `encoding` is for a part that lies after the file's mark. */
export function decode(bytes: Uint8Array, encoding?: string): string {
  return legacyHookDecode(bytes, encoding);
}

/** With its own line ends. It refuses a file in any other encoding. */
export function decodeExactly(bytes: Uint8Array, file: string): string {
  const text = decode(bytes);
  const at = text.search(/[\0\ufffd]/);
  if (at < 0) return text;
  const line = normaliseText(text.slice(0, at)).split('\n').length;
  const cause =
    text[at] === '\0'
      ? 'holds a NUL character, as UTF-16 with no byte order mark does'
      : `is not valid ${encodingOf(bytes).toUpperCase()}`;
  throw refusal(file, [{ file, line, message: `This line ${cause}. Save the file as UTF-8.` }]);
}

/** A file as editors save it, with any line ends. */
export function decodeText(bytes: Uint8Array, file: string): string {
  return normaliseText(decodeExactly(bytes, file));
}

export function normaliseText(text: string): string {
  return text.replace(/^\ufeff+/, '').replace(/\r+\n|\r/g, '\n');
}
