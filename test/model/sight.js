// How the stand-in reads a screenshot that it was sent: plain tesseract, with none of the product's screen code.
import { execa } from 'execa';
import sharp from 'sharp';

const ENLARGEMENT = 3;

/** Returns `{ width, text, find }`. `find(word)` is the middle of its lowest occurrence, in the image's own pixels. */
export async function readScreenshot(image) {
  const { width } = await sharp(image).metadata();
  const input = await sharp(image)
    .greyscale()
    .resize(width * ENLARGEMENT)
    .png()
    .toBuffer();
  const { stdout } = await execa('tesseract', ['-', '-', '--psm', '11', 'tsv'], {
    input,
    env: { OMP_THREAD_LIMIT: '1' },
  });
  const words = stdout
    .split('\n')
    .slice(1)
    .map((line) => line.split('\t'))
    .filter((cells) => cells[11]?.trim())
    .map((cells) => {
      const [left, top, wide, high] = cells.slice(6, 10).map((cell) => cell / ENLARGEMENT);
      return { text: cells[11], at: [Math.round(left + wide / 2), Math.round(top + high / 2)] };
    });
  const text = words.map((word) => word.text).join(' ');
  const find = (wanted) => {
    const found = words.filter((word) => word.text.includes(wanted)).sort((a, b) => b.at[1] - a.at[1])[0];
    if (!found) throw new Error(`The screenshot has no "${wanted}". It reads: ${text}`);
    return found.at;
  };
  return { width, text, find };
}
