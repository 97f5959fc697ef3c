// Finds where a screen may have text. Tesseract's own layout analysis is made for paper: it loses a button's label in
// its border, and light text beside dark. Text is a run of upright strokes, whatever its colours.
import { around, wholeOf, type Region } from '../../domain/screen/frame.js';
import { colourAt, contrast, type Picture } from './picture.js';

const EDGE = 48;
/** What is too tall for a line of text is a photograph, in which only much sharper edges count. */
const SHARP_EDGE = 128;
const TALLEST = 120;
const SHORTEST = 5;
const RULE_LENGTH = 28;
const SIDE_LENGTH = 10;
const LETTER_GAP = 6;

export function findTextBoxes(picture: Picture): Region[] {
  const edges = uprightEdges(picture);
  eraseBorders(edges, picture);
  const blobs = blobsIn(edges, picture.width, wholeOf(picture), EDGE).flatMap((blob) =>
    blob.height <= TALLEST ? [blob] : blobsIn(edges, picture.width, blob, SHARP_EDGE),
  );
  return joinNeighbours(blobs).filter(({ width, height }) => height >= SHORTEST && width > 3);
}

/** The contrast of each pixel with the one on its right. */
function uprightEdges(picture: Picture): Uint8Array {
  const { rgb, width, height } = picture;
  const edges = new Uint8Array(width * height);
  for (let y = 0; y < height; y++) {
    if (repeatsRowAbove(picture, y)) edges.copyWithin(y * width, (y - 1) * width, y * width);
    else
      for (let at = y * width, end = at + width - 1; at < end; at++) edges[at] = contrast(rgb, at * 3, rgb, at * 3 + 3);
  }
  return edges;
}

/** Most rows of most screens do, and this costs far less than a look at each pixel. */
function repeatsRowAbove({ rgb, width }: Picture, y: number): boolean {
  const [start, bytes] = [y * width * 3, width * 3];
  return y > 0 && rgb.compare(rgb, start - bytes, start, start, start + bytes) === 0;
}

/** A border is an upright line that is too long for a letter, or that runs from one level line to another. */
function eraseBorders(edges: Uint8Array, picture: Picture): void {
  const { width, height } = picture;
  const rules = levelLines(picture);
  const meetsRule = (x: number, y: number): boolean => {
    for (let row = Math.max(0, y - 3); row <= y + 3; row++)
      if (rules.subarray(row * width + Math.max(0, x - 4), row * width + x + 5).includes(1)) return true;
    return false;
  };
  const lengths = new Uint16Array(width);
  for (let y = 0; y <= height; y++) {
    for (let x = 0; x < width; x++) {
      const length = lengths[x] ?? 0;
      const goesOn = y < height && (edges[y * width + x] ?? 0) >= EDGE;
      lengths[x] = goesOn ? length + 1 : 0;
      if (goesOn || length < SIDE_LENGTH) continue;
      if (length > TALLEST || (meetsRule(x, y - length) && meetsRule(x, y - 1)))
        for (let row = y - length; row < y; row++) edges[row * width + x] = 0;
    }
  }
}

function levelLines(picture: Picture): Uint8Array {
  const { rgb, width, height } = picture;
  const rules = new Uint8Array(width * height);
  for (let y = 1; y < height; y++) {
    if (repeatsRowAbove(picture, y)) continue;
    for (let x = 0, start = 0; x <= width; x++) {
      const at = (y * width + x) * 3;
      const goesOn =
        x < width && colourAt(rgb, at) === colourAt(rgb, at - 3) && contrast(rgb, at, rgb, at - width * 3) > 16;
      if (goesOn) continue;
      if (x - start >= RULE_LENGTH) rules.fill(1, y * width + start, y * width + x);
      start = x;
    }
  }
  return rules;
}

interface Blob extends Region {
  merged?: Blob;
}

/** The boxes of edges that touch, across gaps as wide as those within a word. */
function blobsIn(edges: Uint8Array, stride: number, area: Region, threshold: number): Region[] {
  const blobs: Blob[] = [];
  const rootOf = (blob: Blob): Blob => (blob.merged ? (blob.merged = rootOf(blob.merged)) : blob);
  let above: { start: number; end: number; blob: Blob }[] = [];
  for (let y = area.y; y < area.y + area.height; y++) {
    const runs: { start: number; end: number }[] = [];
    for (let x = area.x; x < area.x + area.width; x++) {
      if ((edges[y * stride + x] ?? 0) < threshold) continue;
      const last = runs.at(-1);
      if (last && x - last.end <= LETTER_GAP) last.end = x;
      else runs.push({ start: x, end: x });
    }
    above = runs.map(({ start, end }) => {
      const own: Blob = { x: start, y, width: end - start + 1, height: 1 };
      const touched = above
        .filter((run) => run.start <= end + 1 && run.end >= start - 1)
        .map((run) => rootOf(run.blob));
      const [blob = own, ...others] = new Set(touched);
      if (blob === own) blobs.push(own);
      Object.assign(blob, around([blob, own, ...others]));
      for (const other of others) other.merged = blob;
      return { start, end, blob };
    });
  }
  return blobs.filter((blob) => !blob.merged);
}

/** Joins the words of a line, with their dots and accents. */
function joinNeighbours(blobs: Region[]): Region[] {
  const lines: Region[] = [];
  const isMark = ({ height }: Region): boolean => height < SHORTEST;
  const inOrder = blobs.toSorted((a, b) => Number(isMark(a)) - Number(isMark(b)) || a.x - b.x);
  for (const blob of inOrder) {
    const line = lines.findLast((other) => {
      const gap = Math.max(blob.x - other.x - other.width, other.x - blob.x - blob.width);
      const shared = Math.min(blob.y + blob.height, other.y + other.height) - Math.max(blob.y, other.y);
      if (isMark(blob)) return gap <= other.height / 2 && shared >= (blob.y < other.y ? -2 : 0);
      const [lower, higher] = [Math.min(blob.height, other.height), Math.max(blob.height, other.height)];
      return gap <= higher && shared >= 0.6 * lower && (higher <= 2.5 * lower || gap < 0);
    });
    if (line) Object.assign(line, around([line, blob]));
    else if (!isMark(blob)) lines.push(around([blob]));
  }
  return lines;
}
