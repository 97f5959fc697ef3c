// Tells a display that shows nothing from a plain desktop.
import { PROVIDER_NAMES, PROVIDERS } from '../../domain/providers/index.js';
import { providerNamed } from '../providers/index.js';
import { hasChanged } from './motion.js';
import { crop, type Picture } from './picture.js';

const BLACK = 16;
const CELL = { width: 8, height: 16 };

// A screen at rest gives the same picture at every look.
const judged = new WeakMap<Picture, string | undefined>();

/** A sentence on why the picture is no evidence of what the guest has to show, if it is none. */
export function whyBlank(picture: Picture): string | undefined {
  if (!judged.has(picture)) judged.set(picture, judge(picture));
  return judged.get(picture);
}

function judge(picture: Picture): string | undefined {
  const paper = picture.rgb.subarray(-3);
  if (paper.some((level) => level > BLACK)) return undefined;
  const black = { width: picture.width, height: picture.height, rgb: Buffer.alloc(picture.rgb.length, paper) };
  if (!hasChanged(black, picture))
    return 'The display is blank, which proves nothing. If it sleeps, wake it first with "keys: shift".';
  const drawer = PROVIDER_NAMES.find((name) => {
    const notices = providerNamed(name).noDisplayNotices;
    return notices && isNotice(picture, black.rgb, notices);
  });
  return (
    drawer &&
    `The guest has no display switched on: the picture is only the notice that ${PROVIDERS[drawer].title} draws then.`
  );
}

function isNotice(picture: Picture, black: Buffer, notices: string[]): boolean {
  const { width, height, rgb } = picture;
  const isEmpty = (part: Buffer): boolean => part.equals(black.subarray(0, part.length));
  const y = Math.floor((Math.floor(height / CELL.height) - 1) / 2) * CELL.height;
  if (y < 0 || !isEmpty(rgb.subarray(0, y * width * 3)) || !isEmpty(rgb.subarray((y + CELL.height) * width * 3)))
    return false;
  const cells = Array.from({ length: Math.floor(width / CELL.width) }, (_, at) =>
    isEmpty(crop(picture, { x: at * CELL.width, y, ...CELL }).rgb) ? ' ' : '#',
  ).join('');
  const shapeOf = (notice: string): string =>
    ' '.repeat(Math.max(0, (cells.length - notice.length) >> 1)) + notice.replace(/\S/g, '#');
  return notices.some((notice) => shapeOf(notice) === cells.trimEnd());
}
