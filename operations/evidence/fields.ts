import { z } from 'zod';
import { parseDuration } from '../../domain/text/duration.js';
import { parseSize } from '../../domain/text/size.js';
import { clip } from '../../domain/text/format.js';

function measure(parse: (text: string) => number | undefined, complaint: string): z.ZodType<number> {
  return z.string().transform((text, context) => {
    const value = parse(text);
    if (value === undefined) context.addIssue(`is "${clip(text, 40)}", ${complaint}`);
    return value ?? z.NEVER;
  });
}

export const size = measure(parseSize, 'which is not a size. Write it with a unit, like 500MB or 20GB.');
/** Unlike a step's durations, it may be longer than a timer can wait. */
export const age = measure(parseDuration, 'which is not an age. Write it with a unit, like 30d or 12h.');
