// The pictures of a report: which one shows each step, made small enough to embed.
import { join } from 'node:path';
import { sha256 } from '../../host/primitives/files.js';
import { isInside } from '../paths.js';
import { imageOf } from '../video/patch.js';
import { imaging } from '../../host/primitives/imaging.js';
import { FramePlayer } from '../video/frame-player.js';
import { stillOf, wasSeen } from '../video/steps.js';
import type { StoryStep } from './story.js';

export interface Photo {
  id: string;
  uri: string;
  width: number;
  height: number;
}

/** `dark` is a machine that was off, or showed nothing. */
export type View = Photo | 'dark' | undefined;

export interface Views {
  before: View;
  after: View;
  isUnchanged: boolean;
}

const WIDEST = 1280;
const BUDGET_BYTES = 16_000_000;
// The most that a text cursor's blinking changes.
const BLINK_PIXELS = 64;

export class Gallery {
  private readonly views = new Map<StoryStep, Views>();
  private readonly framePlayers = new Map<string, FramePlayer>();
  private readonly developed = new Map<string, View>();
  private readonly photoIds = new Set<string>();
  private bytes = 0;

  get isFull(): boolean {
    return this.bytes > BUDGET_BYTES;
  }

  of(step: StoryStep | undefined): Views | undefined {
    return step && this.views.get(step);
  }

  async add(step: StoryStep): Promise<void> {
    // A step that needs no machine, such as a pause, still has the job's screen if there is only one.
    const { folder, spec } = step.job;
    const [only, ...others] = Object.keys(spec.site.machines);
    const machine = step.machine ?? (others.length === 0 ? only : undefined);
    if (machine === undefined || this.views.has(step) || this.isFull) return;
    const framePlayer = this.framePlayers.get(`${folder} ${machine}`) ?? new FramePlayer(folder, machine);
    this.framePlayers.set(`${folder} ${machine}`, framePlayer);
    const seen = (when: 'before' | 'after'): number =>
      wasSeen(framePlayer.stills, step, when) ? stillOf(framePlayer.stills, step, when) : -1;
    const [first, last] = [seen('before'), seen('after')];
    const between = framePlayer.stills.slice(first + 1, last + 1);
    const isUnchanged =
      Math.min(first, last) >= 0 && between.every(({ changed, key }) => !key && changed <= BLINK_PIXELS);
    const before = await this.still(framePlayer, first);
    const after =
      (await this.frame(folder, step.frame)) ?? (isUnchanged ? before : await this.still(framePlayer, last));
    if (before ?? after) this.views.set(step, { before, after, isUnchanged });
  }

  private async still(framePlayer: FramePlayer, index: number): Promise<View> {
    if (index < 0) return undefined;
    return this.develop(`${index} ${framePlayer.folder} ${framePlayer.machine}`, async () => {
      const picture = await framePlayer.show(index);
      return picture ? this.encode(await imageOf(picture)) : 'dark';
    });
  }

  private async frame(folder: string, path: string | undefined): Promise<View> {
    if (!isInside(path) || !path.startsWith('frames/')) return undefined;
    return this.develop(path, async () => this.encode((await imaging())(join(folder, path))));
  }

  /** A picture that is gone or damaged leaves a gap, and the report's check of the evidence names it. */
  private async develop(key: string, work: () => Promise<View>): Promise<View> {
    if (!this.developed.has(key)) this.developed.set(key, await work().catch(() => undefined));
    return this.developed.get(key);
  }

  private async encode(image: import('sharp').Sharp): Promise<Photo> {
    const { data, info } = await image
      .resize({ width: WIDEST, withoutEnlargement: true })
      .webp({ quality: 80, effort: 2 })
      .toBuffer({ resolveWithObject: true });
    const id = `p${sha256(data).slice(0, 12)}`;
    const uri = `data:image/webp;base64,${data.toString('base64')}`;
    if (!this.photoIds.has(id)) this.bytes += uri.length;
    this.photoIds.add(id);
    return { id, uri, width: info.width, height: info.height };
  }
}
