// A screen's text as a reply gives it.
import type { Masker } from '../masker.js';
import { regionInFrame, type Geometry } from './frame.js';
import { rowsOf, textOf, wordingOf, type Label, type Word } from './text-match.js';

export interface Reading {
  text: string;
  /** Each word with its box, in the frame's pixels. */
  words: Word[];
}

const MOST_WORDS = 1000;

/** Words that hold any part of a secret are left out: the masker would not know a part. */
export function readingOf(labels: Label[], geometry: Pick<Geometry, 'region' | 'size'>, masker: Masker): Reading {
  const words = rowsOf(labels)
    .filter((row) => maskedText(row, masker) === textOf(row))
    .flatMap((row) => row.flatMap((label) => label.words))
    .slice(0, MOST_WORDS)
    .map((word) => ({ text: word.text, ...regionInFrame(word, geometry) }));
  return { text: maskedText(labels, masker), words };
}

/** A secret with spaces may have been read as several labels, so each row is also tried as one. */
export function maskedText(labels: Label[], masker: Masker): string {
  const rows = rowsOf(labels).map((row) => {
    const joined = row.map(wordingOf).join(' ');
    return masker.text(joined) === joined ? textOf(row) : joined;
  });
  return masker.text(rows.join('\n'));
}
