import { execa } from 'execa';
import { ENCODER, findFfmpeg, INSTALL_FFMPEG } from '../../blackbox/video/ffmpeg.js';
import type { Session } from '../session.js';
import { examine, fine, type Finding } from '../../domain/machine/finding.js';

const LOSS = 'so screens are recorded, and no video is made of them until it works';

export function examineEncoder({ environment }: Session): Promise<Finding> {
  return examine('ffmpeg', INSTALL_FFMPEG, async () => {
    const program = findFfmpeg(environment);
    if (!program) return { level: 'warning', detail: `not found, ${LOSS}`, fix: INSTALL_FFMPEG };
    const { stdout, failed } = await execa(program, ['-hide_banner', '-encoders'], { timeout: 20_000, reject: false });
    if (!failed && stdout.includes(ENCODER)) return fine(program);
    return {
      level: 'warning',
      detail: `${program} ${failed ? 'does not run' : `has no ${ENCODER}`}, ${LOSS}`,
      fix: INSTALL_FFMPEG,
    };
  });
}
