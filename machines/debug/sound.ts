// Level, silence and a picture of a WAV file of 16-bit mono samples.
import { readFile } from 'node:fs/promises';

export interface Sound {
  /** QEMU writes nothing while no device plays, so this can be less than the time of the capture. */
  played_seconds: number;
  silent: boolean;
  /** `null` when every sample is 0. */
  peak_dbfs: number | null;
  rms_dbfs: number | null;
  /** In seconds of the file. */
  silences: { from: number; to: number }[];
}

interface Window {
  low: number;
  high: number;
  squares: number;
}

const HEADER_BYTES = 44;
const FULL_SCALE = 32_768;
const WINDOW_SECONDS = 0.01;
const SILENCE = { belowDbfs: -60, shortestSeconds: 0.2, told: 20 };
const PICTURE = { width: 1000, height: 200, caption: 20 };

export async function analyseSound(path: string): Promise<{ sound: Sound; waveform: Buffer }> {
  const file = await readFile(path);
  const rate = file.length >= HEADER_BYTES ? file.readUInt32LE(24) : 1;
  const samples = Math.max(0, (file.length - HEADER_BYTES) >> 1);
  const size = Math.max(1, Math.round(rate * WINDOW_SECONDS));
  const windows = Array.from({ length: Math.ceil(samples / size) }, (_, index) =>
    measure(file.subarray(HEADER_BYTES + index * size * 2, HEADER_BYTES + (index + 1) * size * 2)),
  );
  const sound = {
    played_seconds: round(samples / rate),
    silent: windows.every(isSilent),
    peak_dbfs: decibels(windows.reduce((peak, { low, high }) => Math.max(peak, -low, high), 0)),
    rms_dbfs: decibels(Math.sqrt(windows.reduce((sum, { squares }) => sum + squares, 0) / Math.max(1, samples))),
    silences: silencesOf(windows, size / rate),
  };
  return { sound, waveform: await draw(windows, sound.played_seconds) };
}

function measure(bytes: Buffer): Window {
  const window = { low: FULL_SCALE, high: -FULL_SCALE, squares: 0 };
  for (let at = 0; at + 1 < bytes.length; at += 2) {
    const sample = bytes.readInt16LE(at);
    window.low = Math.min(window.low, sample);
    window.high = Math.max(window.high, sample);
    window.squares += sample * sample;
  }
  return window;
}

/** A level that does not move makes no sound, however far it is from 0. */
function isSilent({ low, high }: Window): boolean {
  return (decibels((high - low) / 2) ?? -Infinity) < SILENCE.belowDbfs;
}

function silencesOf(windows: Window[], seconds: number): Sound['silences'] {
  const marks = windows.map((window) => (isSilent(window) ? '_' : '#')).join('');
  return [...marks.matchAll(/_+/g)]
    .filter(([run]) => run.length * seconds >= SILENCE.shortestSeconds)
    .slice(0, SILENCE.told)
    .map(({ index, 0: run }) => ({ from: round(index * seconds), to: round((index + run.length) * seconds) }));
}

async function draw(windows: Window[], seconds: number): Promise<Buffer> {
  const { width, height, caption } = PICTURE;
  const heightOf = (sample: number): number => (height / 2) * (1 - sample / FULL_SCALE);
  const columns = Array.from({ length: windows.length === 0 ? 0 : width }, (_, x) => {
    const first = Math.floor((x * windows.length) / width);
    const part = windows.slice(first, Math.max(first + 1, Math.floor(((x + 1) * windows.length) / width)));
    const [high, low] = [Math.max(...part.map((w) => w.high)), Math.min(...part.map((w) => w.low))];
    return `M${x + 0.5} ${heightOf(high)}V${heightOf(low)}`;
  });
  const label = `y="${height + caption - 5}" font-family="sans-serif" font-size="13" fill="#444"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height + caption}">
    <rect width="100%" height="100%" fill="#fff"/><path d="M0 ${height / 2}H${width}M0 ${height}H${width}" stroke="#bbb"/>
    <path d="${columns.join('')}" stroke="#1f5fbf"/>
    <text x="4" ${label}>0 s</text><text x="${width - 4}" text-anchor="end" ${label}>${seconds} s</text></svg>`;
  const { default: sharp } = await import('sharp');
  return sharp(Buffer.from(svg)).png().toBuffer();
}

function decibels(amplitude: number): number | null {
  return amplitude > 0 ? Math.round(200 * Math.log10(amplitude / FULL_SCALE)) / 10 : null;
}

function round(seconds: number): number {
  return Math.round(seconds * 100) / 100;
}
