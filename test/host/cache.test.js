import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeEach, expect, test } from 'vitest';

const CACHE_MODULE = new URL('../../dist/host/primitives/cache.js', import.meta.url);
let cache;

beforeEach(() => {
  cache = mkdtempSync(join(tmpdir(), 'checkride-cache-'));
  return () => rmSync(cache, { recursive: true });
});

/** Builds `thing` in another process, and runs `ending` half way through. */
function buildThing(ending) {
  const script = `
    import { appendFileSync, writeFileSync } from 'node:fs';
    import { cacheFolder, ensureCached } from '${CACHE_MODULE}';
    await ensureCached('thing', async (folder) => {
      appendFileSync(cacheFolder() + '/builds', 'x');
      writeFileSync(folder + '/first-' + process.pid, '');
      ${ending};
      writeFileSync(folder + '/second', '');
    });`;
  return execa(process.execPath, ['--input-type=module', '-e', script], { env: { CHECKRIDE_CACHE: cache } });
}

test('of several racing processes one builds', async () => {
  await Promise.all([1, 2, 3, 4].map(() => buildThing('await new Promise((done) => setTimeout(done, 500))')));
  expect(readFileSync(join(cache, 'builds'), 'utf8')).toBe('x');
  expect(readdirSync(join(cache, 'thing'))).toHaveLength(2);
});

test.each([
  ['is killed', "process.kill(process.pid, 'SIGKILL')"],
  ['fails', "throw new Error('no network')"],
])('a build that %s leaves nothing that the next one uses', async (_, ending) => {
  await expect(buildThing(ending)).rejects.toMatchObject({ failed: true });
  const next = buildThing('');
  await next;
  expect(readdirSync(join(cache, 'thing'))).toEqual([`first-${next.pid}`, 'second']);
  expect(readdirSync(join(cache, 'building/thing/attempts'))).toEqual([]);
});
