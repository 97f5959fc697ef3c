import { printable } from '../../text/format.js';

const ENDS_IN_WORD = /[\p{L}\p{N}\p{M}_]$/u;
const BEGINS_WITH_WORD = /^[\p{L}\p{N}\p{M}_]/u;
// A separator after a digit makes the next digits a later part of one number, version, date or time. `1:` is an epoch.
const ENDS_INSIDE_NUMBER = /(\d[.,+~-]|\d\d:)$/;

/**
 * Whether `words` stand in `output` without being part of a longer word: `active` is not in `inactive`, nor `20` in
 * `120`, nor `16` in `14.16`. Any run of white space counts as one space, and colours are ignored.
 */
export function hasWords(output: string, words: string): boolean {
  const [text = '', wanted = ''] = [output, words].map((each) => printable(each).trim().replace(/\s+/g, ' '));
  const [begins, ends] = [BEGINS_WITH_WORD.test(wanted), ENDS_IN_WORD.test(wanted)];
  for (let at = text.indexOf(wanted); at >= 0 && wanted !== ''; at = text.indexOf(wanted, at + 1)) {
    const [before, after] = [
      text.slice(Math.max(0, at - 3), at),
      text.slice(at + wanted.length, at + wanted.length + 2),
    ];
    if (/^\d/.test(wanted) && ENDS_INSIDE_NUMBER.test(before)) continue;
    if (!(begins && ENDS_IN_WORD.test(before)) && !(ends && BEGINS_WITH_WORD.test(after))) return true;
  }
  return false;
}
