// Two features that pick the same folder can delete each other's files, so each name has one row in the manual.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root, sourceFiles } from '../../scripts/setup.js';

test('each entry of the home folder is listed once, with one purpose', () => {
  const table = readFileSync(join(root, 'docs/operating.md'), 'utf8').split('## The home folder')[1];
  const listed = [...table.matchAll(/^\| (`.+?) \|/gm)].flatMap(([, cell]) => cell.match(/[\w.-]+/g));
  const used = sourceFiles().flatMap((file) =>
    [...readFileSync(file, 'utf8').matchAll(/(?:home\.path|readOrCreate)\('([^']+)'/g)].map(([, name]) => name),
  );
  expect(used).toContain('jobs');
  expect([...new Set(used)].filter((name) => !listed.includes(name))).toEqual([]);
  expect(listed).toEqual([...new Set(listed)]);
});
