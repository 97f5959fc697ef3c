import { execa } from 'execa';
import { examine, fine, type Finding } from '../../domain/machine/finding.js';
import { findTesseract, INSTALL_TESSERACT } from '../../machines/screen/tesseract.js';
import type { Session } from '../session.js';

export function examineTesseract({ environment }: Session): Promise<Finding> {
  return examine('tesseract', INSTALL_TESSERACT, async () => {
    const program = findTesseract(environment);
    const loss = 'so only text in the console font can be read';
    if (!program) return { level: 'warning', detail: `not found, ${loss}`, fix: INSTALL_TESSERACT };
    const { all } = await execa(program, ['--list-langs'], { all: true, timeout: 20_000, reject: false });
    if (/^eng\s*$/m.test(all ?? '')) return fine(program);
    return {
      level: 'warning',
      detail: `it has no English data, ${loss}`,
      fix: 'Install it: apt-get install tesseract-ocr-eng',
    };
  });
}
