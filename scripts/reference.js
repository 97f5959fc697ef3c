// Writes docs/reference/ from the definitions. A test fails when the two differ.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installAndBuild, root } from './setup.js';

installAndBuild();
const { referencePages } = await import('./reference/pages.js');
mkdirSync(join(root, 'docs/reference'), { recursive: true });
for (const [name, text] of Object.entries(await referencePages()))
  writeFileSync(join(root, 'docs/reference', name), text);
