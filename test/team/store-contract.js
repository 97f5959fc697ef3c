// What every store for a replica must do. `open()` gives a new and empty one.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { PART_BYTES } from '../../dist/blackbox/replica/manifest.js';

export function storeContract(open) {
  test.each([0, 1, PART_BYTES])('gives back an object of %i bytes', async (size) => {
    const [store, bytes] = [open(), randomBytes(size)];
    await store.put('parts/a/b', bytes);
    expect((await store.get('parts/a/b', size)).equals(bytes)).toBe(true);
  });

  test('says that an object is absent, and refuses one past the limit', async () => {
    const store = open();
    await store.put('a/b', Buffer.from('four'));
    expect([await store.get('a/c', 9), await store.get('x/y', 9)]).toEqual([undefined, undefined]);
    await expect(store.get('a/b', 3)).rejects.toThrow('a/b has more than 3 bytes');
  });

  test('shows a reader the old object or the new one while it is replaced', async () => {
    const [store, versions] = [open(), ['a', 'b'].map((letter) => Buffer.alloc(300_000, letter))];
    await store.put('m', versions[0]);
    for (let round = 1; round <= 6; round++) {
      const [, seen] = await Promise.all([store.put('m', versions[round % 2]), store.get('m', PART_BYTES)]);
      expect(versions.some((version) => version.equals(seen))).toBe(true);
      expect((await store.get('m', PART_BYTES)).equals(versions[round % 2])).toBe(true);
    }
  });

  test('lists only what is right under a folder, past one page', async () => {
    const store = open();
    const names = Array.from({ length: 1010 }, (_, index) => `${1000 + index}.json`);
    for (let start = 0; start < names.length; start += 20)
      await Promise.all(names.slice(start, start + 20).map((name) => store.put(`list/${name}`, Buffer.of(1))));
    for (const key of ['list/below/x', 'listing/x']) await store.put(key, Buffer.of(1));
    expect([await store.list('list'), await store.list('absent')]).toEqual([names, []]);
  });
}
