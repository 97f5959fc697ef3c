import { createHash } from 'node:crypto';

/** A stream of choices for each name, so that what one part of a campaign draws does not depend on another's timing. */
export function diceFor(seed, name) {
  let rolls = 0;
  const fraction = () => createHash('sha256').update(`${seed}/${name}/${rolls++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return { between, oneOf: (items) => items[between(0, items.length - 1)] };
}
