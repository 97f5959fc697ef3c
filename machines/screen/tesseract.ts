// One tesseract process that is given file after file: loading its model takes longer than reading a few words.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hostFault } from '../../domain/errors.js';
import type { HostEnvironment } from '../../domain/machine/machine.js';
import type { Word } from '../../domain/screen/text-match.js';
import { clipStart } from '../../domain/text/format.js';
import { makePrivateFolder } from '../../host/primitives/files.js';
import { environmentFor, findProgram } from '../../host/primitives/programs.js';
import { Serial, within } from '../../host/primitives/waiting.js';
import { elementsIn, parseXml } from '../xml.js';

export const INSTALL_TESSERACT =
  'Install it: apt-get install tesseract-ocr, brew install tesseract, or winget install tesseract-ocr.tesseract.';

const READ_MS = 120_000;
const IDLE_MS = 60_000;
// The sheet is always dark on light, so the second, inverted reading of doubtful words is wasted.
const ARGUMENTS =
  'stdin stdout --psm 6 --dpi 300 -c stream_filelist=1 -c tessedit_do_invert=0 -c tessedit_create_hocr=1';
// Unlike TSV, hOCR marks the end of a page.
const PAGE_END = /\n {2}<\/div>\r?\n/;
const PAGE = /<div class='ocr_page'[^]*\n {2}<\/div>/;
const BOX = /bbox (\d+) (\d+) (\d+) (\d+)/;

export function findTesseract(environment: HostEnvironment): string | undefined {
  const onWindows = join(process.env.ProgramFiles ?? 'C:\\Program Files', 'Tesseract-OCR');
  return findProgram('tesseract', environment, process.platform === 'win32' ? [onWindows] : ['/opt/homebrew/bin']);
}

export class Tesseract {
  private child?: ChildProcessWithoutNullStreams;
  private idleTimer?: NodeJS.Timeout;
  private readonly turns = new Serial();

  constructor(private readonly folder: string) {}

  /** `image` is the content of a file in a format that tesseract reads. */
  read(image: Buffer, environment: HostEnvironment): Promise<Word[]> {
    return this.turns.run(async () => {
      clearTimeout(this.idleTimer);
      const name = `${randomUUID()}.pgm`;
      const file = join(makePrivateFolder(this.folder), name);
      try {
        writeFileSync(file, image, { mode: 0o600 });
        const page = await within(READ_MS, this.ask(name, environment));
        if (page !== undefined) return wordsOf(page);
        this.close();
        throw hostFault(`tesseract took over ${READ_MS / 1000} s on one screen. Give a "region".`);
      } finally {
        rmSync(file, { force: true });
        this.idleTimer = setTimeout(() => this.close(), IDLE_MS).unref();
      }
    });
  }

  close(): void {
    this.child?.kill('SIGKILL');
    this.child = undefined;
  }

  private ask(name: string, environment: HostEnvironment): Promise<string> {
    const child = (this.child ??= this.start(environment));
    let [page, complaints] = ['', ''];
    return new Promise<string>((resolve, reject) => {
      child.stdout.on('data', (data: string) => PAGE_END.test((page += data)) && resolve(page));
      child.stderr.on('data', (data: string) => (complaints = clipStart(complaints + data, 500)));
      child.stdout.on('close', () =>
        reject(hostFault(`tesseract ended: ${complaints.trim()} Check that it has its English data.`)),
      );
      child.stdin.write(`${name}\n`);
    }).finally(() => {
      child.stdout.removeAllListeners('data').removeAllListeners('close');
      child.stderr.removeAllListeners('data');
    });
  }

  private start(environment: HostEnvironment): ChildProcessWithoutNullStreams {
    const program = findTesseract(environment);
    if (!program) throw hostFault(`Reading this screen needs tesseract. ${INSTALL_TESSERACT}`);
    // Its threads spin while they wait, which starves the guest on a small host.
    const env = { ...environmentFor(environment), OMP_THREAD_LIMIT: '1' };
    const child = spawn(program, ARGUMENTS.split(' '), { cwd: this.folder, env, windowsHide: true });
    const forget = (): void => void (this.child === child && (this.child = undefined));
    child.on('error', forget).on('exit', forget).stdin.on('error', forget);
    child.stdout.setEncoding('utf8');
    child.stderr.setEncoding('utf8');
    return child;
  }
}

function wordsOf(output: string): Word[] {
  const spans = elementsIn(parseXml(PAGE.exec(output)?.[0] ?? output), 'span');
  return spans
    .filter((span) => span.getAttribute('class') === 'ocrx_word')
    .map((word) => {
      const [, x = 0, y = 0, right = 0, bottom = 0] = BOX.exec(word.getAttribute('title') ?? '')?.map(Number) ?? [];
      return { text: word.textContent ?? '', x, y, width: right - x, height: bottom - y };
    });
}
