// A check that cannot fail protects nothing, so each is shown a fault.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ESLint } from 'eslint';
import { execa } from 'execa';
import { expect, test } from 'vitest';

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

test('the linter catches a test that imports a name or a file that is gone', { timeout: 400_000 }, async () => {
  const source = "export { gone } from '../../dist/domain/text/format.js';\nawait import('../../dist/gone.js');\n";
  const [{ messages }] = await new ESLint({ cwd: root }).lintText(source, { filePath: import.meta.filename });
  expect(messages.map(({ ruleId }) => ruleId)).toEqual(['imports/named', 'imports/no-unresolved']);
});

test('the boundary check catches imports that go the wrong way', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'checkride-boundaries-'));
  const files = {
    'domain/a.ts': "import 'node:fs';",
    'machines/b.ts': "await import('../operations/x.js');",
    'operations/x.ts': '',
    'activities/x.ts': 'export type A = 1;',
    'activities/y.ts': 'export const b = 1;',
    'workflows/c.ts': "import type { A } from '../activities/x.js'; import { b } from '../activities/y.js';",
  };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  const words = ['.', '--config', join(root, '.dependency-cruiser.js'), '--output-type', 'json'];
  const { stdout } = await execa('depcruise', words, { cwd: folder, preferLocal: true, localDir: root });
  expect(JSON.parse(stdout).summary.violations.map(({ rule, from, to }) => `${rule.name}: ${from} ${to}`)).toEqual([
    'layers: machines/b.ts operations/x.ts',
    'no-io: domain/a.ts fs',
    'only-types-of-activities: workflows/c.ts activities/y.ts',
  ]);
  rmSync(folder, { recursive: true });
});
