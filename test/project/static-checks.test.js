// A check that cannot fail protects nothing, so each is shown a fault.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ESLint } from 'eslint';
import { expect, test } from 'vitest';
import { violations } from '../../scripts/check-boundaries.js';

const root = join(import.meta.dirname, '../..');

test('the linter catches an activity call that is not awaited', { timeout: 400_000 }, async () => {
  const source = `import { activitiesOn } from './activities.js';
export function careless(): void {
  activitiesOn('host').record({ job: '', entries: [] });
}
`;
  const [{ messages }] = await new ESLint({ cwd: root }).lintText(source, {
    filePath: join(root, 'workflows/lease.ts'),
  });
  expect(messages).toMatchObject([{ ruleId: '@typescript-eslint/no-floating-promises', line: 3 }]);
});

test('the boundary check catches imports that go the wrong way', () => {
  const folder = mkdtempSync(join(tmpdir(), 'checkride-boundaries-'));
  const files = {
    'domain/a.ts': "import 'node:fs'; import { z } from 'zod';",
    'machines/b.ts': "await import('../operations/x.js');",
    'workflows/c.ts':
      "import type { A } from '../activities/x.js'; import { b } from '../activities/y.js'; import '../domain/a.js';",
  };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  expect(violations(folder)).toEqual([
    'domain/a.ts may not import node:fs',
    'machines/b.ts may not import operations/x.js',
    'workflows/c.ts may not import activities/y.js',
    'domain/a.ts is loaded by workflows, so it may not import node:fs',
    'domain/a.ts is loaded by workflows, so it may not import zod',
  ]);
  rmSync(folder, { recursive: true });
});
