// Writes machines/screen/console-glyphs.ts: a fingerprint of each glyph of the 8x16 font in each file.
// Usage: node scripts/console-glyphs.js /usr/share/seabios/vgabios-stdvga.bin UNPACKED_LINUX_KERNEL
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint } from '../dist/machines/screen/console-text.js';

// Glyphs 219 and 220 of the font are the full block and its lower half, which tells it from fonts of other heights.
const BLOCKS = Buffer.concat([Buffer.alloc(16, 0xff), Buffer.alloc(7), Buffer.alloc(9, 0xff), Buffer.alloc(16, 0xf0)]);

const codes = Array.from({ length: 223 }, (_, at) => 32 + at).filter((code) => code !== 127);
const page = execFileSync('iconv', ['-f', 'CP437', '-t', 'UTF-8'], { input: Buffer.from(codes) }).toString();
const glyphs = new Map();
for (const file of process.argv.slice(2).map((path) => readFileSync(path))) {
  const font = file.subarray(file.indexOf(BLOCKS) - 219 * 16);
  codes.forEach((code, at) => {
    const print = fingerprint(font.subarray(code * 16, code * 16 + 16)).toString(36);
    if (!glyphs.has(print)) glyphs.set(print, page[at]);
  });
}
writeFileSync(
  join(import.meta.dirname, '../machines/screen/console-glyphs.ts'),
  `// Written by scripts/console-glyphs.js. The fingerprints are in the order of the characters.
export const CHARACTERS = ${JSON.stringify([...glyphs.values()].join(''))};

export const FINGERPRINTS = \`${[...glyphs.keys()].join(' ').replace(/(.{80,95}) /g, '$1\n')}\`;
`,
);
