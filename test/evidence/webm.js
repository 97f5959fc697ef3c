// Looks into a video as a player would, with ffmpeg's own tools and none of the product's code.
import { execa } from 'execa';
import sharp from 'sharp';

export async function probe(file) {
  const args = ['-v', 'error', '-show_format', '-show_streams', '-show_chapters', '-of', 'json', file];
  const { format, streams, chapters } = JSON.parse((await execa('ffprobe', args)).stdout);
  return {
    ...{ codec: streams[0].codec_name, width: streams[0].width, height: streams[0].height },
    seconds: Number(format.duration),
    chapters: chapters.map(({ tags, start_time, end_time }) => ({
      title: tags.title,
      start: +start_time,
      end: +end_time,
    })),
  };
}

const nameOf = (pixel) =>
  ['black', 'red', 'green', 'brown', 'blue', 'magenta', 'cyan', 'white'][
    [...pixel].slice(0, 3).reduce((sum, part, index) => sum + (part > 60 ? 2 ** index : 0), 0)
  ];

/** The colour of the whole screen at each tenth of a second. It fails on any frame that does not decode. */
export async function coloursOf(file) {
  const args = [
    '-v',
    'error',
    '-xerror',
    '-i',
    file,
    '-vf',
    'scale=2:2:flags=area,fps=10,format=rgb24,crop=1:1',
    '-f',
    'rawvideo',
    '-',
  ];
  const { stdout } = await execa('ffmpeg', args, { encoding: 'buffer', stripFinalNewline: false });
  return Array.from({ length: stdout.length / 3 }, (_, index) => nameOf(stdout.subarray(index * 3)));
}

export const changesIn = (colours) => colours.filter((colour, index) => colour !== colours[index - 1]);

export async function colourOf(image) {
  return nameOf((await sharp(image).stats()).channels.map(({ mean }) => mean));
}

const CODES = { black: 40, red: 41, green: 42, blue: 44, magenta: 45, cyan: 46 };

/** A command that fills a Linux console with one colour. */
export const paint = (colour) => `printf '\\033[${CODES[colour]}m\\033[2J\\033[H' >/dev/tty1`;
