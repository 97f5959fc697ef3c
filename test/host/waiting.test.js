import { execa } from 'execa';
import { expect, test } from 'vitest';

test('a time limit that is joined to another signal fires after a garbage collection', async () => {
  const script = `import { abortAfter } from '${new URL('../../dist/host/primitives/waiting.js', import.meta.url)}';
    const joined = AbortSignal.any([new AbortController().signal, abortAfter(200)]);
    setTimeout(gc, 20);
    setTimeout(() => console.log(joined.reason?.name), 400);`;
  const { stdout } = await execa(process.execPath, ['--expose-gc', '--input-type=module', '--eval', script]);
  expect(stdout).toBe('TimeoutError');
});
