// Looks for a text or a reference image in one picture after another.
import type { Condition } from '../../domain/screen/fields.js';
import { offset, type Region } from '../../domain/screen/frame.js';
import { maskedText } from '../../domain/screen/reading.js';
import { findText, type Label, type Match } from '../../domain/screen/text-match.js';
import { CheckrideError } from '../../domain/errors.js';
import { clipStart, oneLine } from '../../domain/text.js';
import { Hands, lastPointer } from '../../machines/screen/hands.js';
import {
  DEFAULT_THRESHOLD,
  findImage,
  loadReference,
  type Reference,
  type Searched,
} from '../../machines/screen/image-match.js';
import { crop, isSame, type Picture } from '../../machines/screen/picture.js';
import type { Lookout } from './lookout.js';

export type Sought = Pick<Condition, 'text' | 'image' | 'mask' | 'threshold'>;

const SEEN_LENGTH = 400;
/** How far a pointer reaches from its hot spot. */
const POINTER = 20;

export class Search {
  private last?: { picture: Picture; matches: Match[]; labels: Label[] };
  private reference?: Promise<Reference>;
  private searched?: Searched;
  private hasUncovered = false;

  constructor(
    private readonly lookout: Lookout,
    private readonly sought: Sought,
  ) {}

  async in(picture: Picture): Promise<Match[]> {
    if (this.last && isSame(this.last.picture, picture)) return this.last.matches;
    const { context, eyes } = this.lookout;
    const labels = this.sought.text === undefined ? [] : await eyes.read(picture);
    const matches = this.sought.text === undefined ? await this.images(picture) : findText(labels, this.phrase());
    const text = oneLine(maskedText(labels, context.job.secrets.masker));
    const reads = text === '' ? 'The screen shows no text.' : `The screen reads: ${clipStart(text, SEEN_LENGTH)}`;
    const found = matches.length > 0 ? 'It is on the screen.' : 'Nothing on the screen matches it.';
    this.lookout.seen = this.sought.text === undefined ? found : reads;
    this.last = { picture, matches, labels };
    return matches;
  }

  /**
   * A guest may draw its pointer into the picture, over the very label that was last clicked. This moves it just past
   * that label, which keeps it within a menu's row. Says whether it moved.
   */
  async uncover(): Promise<boolean> {
    const { context, eyes } = this.lookout;
    const pointer = lastPointer(context.machine);
    if (this.hasUncovered || !this.last || pointer?.display !== eyes.display || pointer.buttons.length > 0)
      return false;
    const { picture, labels } = this.last;
    const isUnder = ({ x, y, width, height }: Region): boolean =>
      Math.abs(pointer.x - x - width / 2) < width / 2 + POINTER / 2 &&
      Math.abs(pointer.y - y - height / 2) < height / 2 + POINTER / 2;
    const size = await this.reference;
    const covered = size ? [{ ...pointer, width: size.width, height: size.height }] : labels.filter(isUnder);
    if (covered.every((label) => 'exact' in label) || pointer.screen.width !== picture.width) return false;
    const right = Math.max(...covered.map(({ x, width }) => x + width)) + POINTER;
    const x = right < picture.width ? right : Math.max(0, Math.min(...covered.map((label) => label.x)) - 2 * POINTER);
    this.hasUncovered = true;
    await new Hands(context.machine, context.signal, () => context.gate()).move({ ...pointer, x });
    return true;
  }

  private phrase(): string {
    const phrase = this.lookout.context.render(this.sought.text ?? '');
    if (phrase.trim() !== '') return phrase;
    throw new CheckrideError('input', `${this.sought.text} is empty, so there is no text to look for.`);
  }

  private async images(picture: Picture): Promise<Match[]> {
    const { context, eyes } = this.lookout;
    const { image = '', mask, threshold = DEFAULT_THRESHOLD } = this.sought;
    this.reference ??= loadReference(context.hostFile(image), mask);
    const region = await eyes.regionIn(picture);
    const part = crop(picture, region);
    const matches = await findImage(part, await this.reference, threshold, this.searched);
    this.searched = { picture: part, matches };
    return matches.map((match) => ({
      ...offset(match, region.x, region.y),
      context: `${Math.floor(match.score * 100)}% alike`,
      alone: true,
    }));
  }
}
