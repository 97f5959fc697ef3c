import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

// A file named *.LANE.test.js belongs to that lane; scripts/test.js picks one.
const { scripts } = JSON.parse(readFileSync(new URL('package.json', import.meta.url), 'utf8'));
const LANES = Object.keys(scripts).flatMap((name) => /^test:(.+)/.exec(name)?.[1] ?? []);
const lane = process.env.CHECKRIDE_TEST_LANE ?? 'default';

export default defineConfig({
  test: {
    include: [lane === 'default' ? 'test/**/*.test.js' : `test/**/*.${lane}.test.js`],
    exclude: LANES.filter((other) => other !== lane).map((other) => `test/**/*.${other}.test.js`),
    // One more than CI has cores, because most tests wait for a timeout or a guest at times.
    maxWorkers: 3,
    testTimeout: 180_000,
    hookTimeout: 300_000,
    expect: { requireAssertions: true },
  },
});
