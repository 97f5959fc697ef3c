// Every static check but the types. Tests import the build, so it is made first.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installAndBuild, root, run } from './setup.js';

installAndBuild();
const { include: source } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'));
const npx = (...words) => run('npx', ['--no', '--', ...words], { shell: process.platform === 'win32' });
npx('eslint', '.');
npx('prettier', '--check', '--log-level', 'warn', '.');
npx('depcruise', ...source);
npx('knip');
