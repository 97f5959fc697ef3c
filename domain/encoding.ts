import { refusal } from './errors.js';

/** Decodes a file as editors save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ends. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const encoding = detectEncoding(bytes);
  try {
    return normaliseText(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch {
    // A legacy code page cannot be told from its bytes, and a wrong guess would change a command without a word.
    const lossy = normaliseText(new TextDecoder(encoding).decode(bytes));
    const line = lossy.slice(0, lossy.indexOf('\ufffd')).split('\n').length;
    const message = `This line is not valid ${encoding.toUpperCase()}. Save the file as UTF-8.`;
    throw refusal(file, [{ file, line, message }]);
  }
}

export function normaliseText(text: string): string {
  return text.replace(/^\ufeff+/, '').replace(/\r+\n|\r/g, '\n');
}

function detectEncoding([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}
