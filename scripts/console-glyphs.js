// Writes machines/screen/console-glyphs.ts: a fingerprint of each glyph of the 8x16 font in a VGA BIOS.
// Usage: node scripts/console-glyphs.js /usr/share/seabios/vgabios-stdvga.bin
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint } from '../dist/machines/screen/console-text.js';

// The font starts with an empty cell and the top of a smiling face.
const START = Buffer.concat([Buffer.alloc(18), Buffer.from([0x7e, 0x81, 0xa5, 0x81, 0x81, 0xbd])]);

const bios = readFileSync(process.argv[2]);
const font = bios.subarray(bios.lastIndexOf(START));
const codes = Array.from({ length: 223 }, (_, at) => 32 + at).filter((code) => code !== 127);
const characters = execFileSync('iconv', ['-f', 'CP437', '-t', 'UTF-8'], { input: Buffer.from(codes) }).toString();
const prints = codes.map((code) => fingerprint(font.subarray(code * 16, code * 16 + 16)).toString(36));
writeFileSync(
  join(import.meta.dirname, '../machines/screen/console-glyphs.ts'),
  `// Written by scripts/console-glyphs.js. The fingerprints are in the order of the characters.
export const CHARACTERS = ${JSON.stringify(characters)};

export const FINGERPRINTS = \`${prints.join(' ').replace(/(.{80,95}) /g, '$1\n')}\`;
`,
);
