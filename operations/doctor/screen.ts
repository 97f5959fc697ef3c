import { execa } from 'execa';
import { messageOf } from '../../domain/errors.js';
import { HELPER_FIX, startHelper } from '../../machines/drivers/virtualbox/api-session.js';
import { findVBoxManage } from '../../machines/drivers/virtualbox/index.js';
import { findTesseract, INSTALL_TESSERACT } from '../../machines/screen/tesseract.js';
import type { Session } from '../session.js';
import { examine, fine, type Finding, type Verdict } from './finding.js';

export function examineScreenTools(session: Session): Promise<Finding>[] {
  const findings = [examine('tesseract', INSTALL_TESSERACT, () => tesseract(session))];
  if (findVBoxManage(session.environment)) findings.push(examine('virtualbox api', HELPER_FIX, () => helper(session)));
  return findings;
}

async function tesseract({ environment }: Session): Promise<Verdict> {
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
}

async function helper({ environment }: Session): Promise<Verdict> {
  try {
    (await startHelper(environment)).end();
    return fine('the helper for the mouse and for fast keys and frames starts');
  } catch (error) {
    const detail = `${messageOf(error)} So there is no mouse, and keys and frames go slowly through VBoxManage.`;
    return { level: 'warning', detail, fix: HELPER_FIX };
  }
}
