import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sha256 } from '../../dist/host/primitives/files.js';
import { Home } from '../../dist/host/stores/home.js';
import { ensureImage, imagePath, imageState } from '../../dist/host/stores/images.js';

const CONTENT = randomBytes(300_000);

/** `answer(response, from, count)` replies to a request for the bytes from `from` on. */
async function catalogue(answer = rest, { digest = sha256(CONTENT), part } = {}) {
  const asked = [];
  const server = createServer((request, response) => {
    const from = Number(/^bytes=(\d+)-$/.exec(request.headers.range)?.[1] ?? 0);
    answer(response, from, asked.push(from));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const home = new Home(mkdtempSync(join(tmpdir(), 'checkride-images-')));
  onTestFinished(() => {
    server.close().closeAllConnections();
    rmSync(home.root, { recursive: true });
  });
  const image = { url: `http://127.0.0.1:${server.address().port}/disk`, sha256: digest, format: 'disk' };
  mkdirSync(home.path('images'));
  if (part) writeFileSync(`${imagePath(home, image)}.part`, part);
  const fetch = (signal = new AbortController().signal, onProgress = () => {}) =>
    ensureImage(home, image, { signal, onProgress });
  const isWhole = async () => readFileSync(await fetch()).equals(CONTENT);
  return { home, image, asked, fetch, isWhole };
}

function begin(response, from) {
  const range = from > 0 && { 'content-range': `bytes ${from}-${CONTENT.length - 1}/${CONTENT.length}` };
  return response.writeHead(from > 0 ? 206 : 200, { 'content-length': CONTENT.length - from, ...range });
}

function rest(response, from) {
  if (from >= CONTENT.length) response.writeHead(416).end();
  else begin(response, from).end(CONTENT.subarray(from));
}

test('a stopped download keeps its bytes, and the next asks only for the rest', async () => {
  const { home, image, asked, fetch, isWhole } = await catalogue((response, from, count) =>
    count === 1 ? begin(response, 0).write(CONTENT.subarray(0, 100_000)) : rest(response, from),
  );
  const stop = new AbortController();
  await expect(fetch(stop.signal, (bytes) => bytes === 100_000 && stop.abort(new Error('stopped')))).rejects.toThrow(
    'stopped',
  );
  expect(imageState(home, image)).toEqual({ state: 'partial', bytes: 100_000 });
  expect(await isWhole()).toBe(true);
  expect(asked).toEqual([0, 100_000]);
});

test('a broken connection and a busy server are tried again', async () => {
  const { asked, isWhole } = await catalogue((response, from, count) => {
    if (count === 1) begin(response, 0).write(CONTENT.subarray(0, 100_000), () => response.socket.end());
    else if (count === 2) response.writeHead(503).end();
    else rest(response, from);
  });
  expect(await isWhole()).toBe(true);
  expect(asked).toHaveLength(3);
});

test.each([
  ['a server that knows no ranges', (response) => rest(response, 0), CONTENT.subarray(0, 1000), [1000]],
  ['a part that is already whole', rest, CONTENT, [CONTENT.length]],
  ['a part of another file', rest, Buffer.alloc(1000), [1000, 0]],
])('%s still gives the right image', async (_, answer, part, requests) => {
  const { asked, isWhole } = await catalogue(answer, { part });
  expect(await isWhole()).toBe(true);
  expect(asked).toEqual(requests);
});

test('callers at the same time, and later ones, share one download', async () => {
  const { asked, fetch } = await catalogue();
  await Promise.all([fetch(), fetch()]);
  await fetch();
  expect(asked).toEqual([0]);
});

test('an image with another checksum is thrown away', async () => {
  const { home, fetch } = await catalogue(rest, { digest: '0'.repeat(64) });
  await expect(fetch()).rejects.toThrow(`has the SHA-256 ${sha256(CONTENT)}, not 0000`);
  expect(readdirSync(home.path('images'))).toEqual(['locks']);
});

test('an address that is not there fails at once', async () => {
  const { asked, fetch } = await catalogue((response) => response.writeHead(404).end());
  await expect(fetch()).rejects.toThrow(/answered 404\. Check its entry under "images"/);
  expect(asked).toEqual([0]);
});
