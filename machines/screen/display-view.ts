// Looks at one display of one machine, and turns what it sees into frames.
import { badInput, type CheckrideError } from '../../domain/errors.js';
import type { Place } from '../../domain/screen/fields.js';
import {
  applyView,
  formatSize,
  frameId,
  onScreen,
  parseFrameId,
  pointOnScreen,
  regionOnScreen,
  requireInside,
  type Frame,
  type Geometry,
  type Point,
  type Region,
  type View,
} from '../../domain/screen/frame.js';
import type { Label } from '../../domain/screen/text-match.js';
import { sha256 } from '../../host/primitives/files.js';
import type { Machine } from '../machine.js';
import { whyBlank } from './blank.js';
import { Feed } from './feed.js';
import { crop, encodePng, type Picture } from './picture.js';

/** A frame that is not yet on disk. */
export interface Shot extends Omit<Frame, 'saved_to'> {
  png: Buffer;
}

export const NO_PICTURE = 'The display shows no picture yet.';

export class DisplayView {
  readonly display: number;
  private readonly frame?: Geometry;

  /** With a frame id, the place's coordinates are that frame's. */
  constructor(
    private readonly machine: Machine,
    private readonly place: Place = {},
  ) {
    this.frame = place.frame_id === undefined ? undefined : parseFrameId(place.frame_id);
    this.display = this.frame?.display ?? place.display ?? 0;
  }

  /** `undefined` while the display has no mode. */
  look(): Promise<Picture | undefined> {
    const { machine, display } = this;
    return display === 0 ? Feed.of(machine).capture(machine) : machine.role('screen').capture(display);
  }

  /** A sentence on why a picture that was just taken may not show what the guest is doing, if there is a reason. */
  async whyUnsure(picture: Picture): Promise<string | undefined> {
    const { machine, display } = this;
    const state = await machine.state();
    if (state !== 'running') return `${machine.name} is ${state}, not running, so its screen proves nothing.`;
    if (await machine.role('screen').isAsleep?.(display))
      return 'The display is asleep or switched off, which proves nothing. Wake it first with "keys: shift".';
    return whyBlank(picture);
  }

  async regionIn(picture: Picture): Promise<Region> {
    const frame = await this.currentFrame(picture);
    const { region } = this.place;
    return onScreen(region && frame ? regionOnScreen(region, frame) : region, picture);
  }

  async pointIn(picture: Picture, point: Point): Promise<Point> {
    const frame = await this.currentFrame(picture);
    return requireInside(frame ? pointOnScreen(point, frame) : point, picture, 'screen');
  }

  async read(picture: Picture): Promise<Label[]> {
    return this.machine.read(picture, await this.regionIn(picture));
  }

  async shoot(picture: Picture, view: Omit<View, 'region'> = {}): Promise<Shot> {
    const screen = { width: picture.width, height: picture.height };
    const { region, size } = applyView(screen, { ...view, region: await this.regionIn(picture) });
    const [png, era] = await Promise.all([encodePng(crop(picture, region), size), this.era()]);
    const geometry = { era, display: this.display, screen, region, size };
    const hash = sha256(png);
    return { frame_id: frameId(geometry, hash), sha256: hash, ...size, screen, png };
  }

  private async era(): Promise<string> {
    const { spec, epoch } = this.machine;
    return sha256(`${spec.key} ${epoch} ${await this.machine.role('screen').bootMark()}`).slice(0, 6);
  }

  private async currentFrame(picture: Picture): Promise<Geometry | undefined> {
    const { frame, machine } = this;
    if (!frame) return undefined;
    const refuse = (reason: string): CheckrideError =>
      badInput(`The frame ${this.place.frame_id} is stale: ${reason}. Take a new screenshot.`);
    if (frame.era !== (await this.era()))
      throw refuse(`${machine.name} has been restored or rebooted since, or it shows another machine`);
    if (formatSize(frame.screen) !== formatSize(picture))
      throw refuse(`the resolution has changed from ${formatSize(frame.screen)} to ${formatSize(picture)}`);
    return frame;
  }
}

export function frameOf({ frame_id, sha256, width, height, screen }: Shot, saved_to: string): Frame {
  return { frame_id, saved_to, sha256, width, height, screen };
}
