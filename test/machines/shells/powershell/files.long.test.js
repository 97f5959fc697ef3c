import { randomBytes } from 'node:crypto';
import { createWriteStream, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sha256, sha256OfFile } from '../../../../dist/host/primitives/files.js';
import { until } from '../../../support/project.js';
import { startProxy } from '../../../support/proxy.js';
import { startWindowsHost } from '../../../windows-host/index.js';
import { shellOver, signal } from './fixture.js';

const MB = 1_000_000;
let host, proxy, shell;

beforeAll(async () => {
  host = await startWindowsHost();
  proxy = await startProxy(host.port);
  shell = shellOver({ ...host.endpoint, port: proxy.port });
});
afterAll(async () => {
  shell.disconnect();
  await proxy.stop();
  await host.stop();
});

function localFile(content) {
  const path = join(host.root, 'payload.bin');
  writeFileSync(path, content);
  return { path, bytes: content.length, sha256: sha256(content), executable: false };
}

test('100 MB go both ways, and a broken upload goes on from where it stopped', async () => {
  const file = localFile(randomBytes(100 * MB));
  const broken = shell.files.upload(file, 'C:\\big\\', { signal });
  await until('half of the upload', () => proxy.bytes > 90 * MB);
  proxy.isUp = false;
  proxy.drop();
  await expect(broken).rejects.toMatchObject({ kind: 'unreachable' });
  expect(readdirSync(host.path('C:\\big'))).toEqual([expect.stringMatching(/\.part$/)]);

  Object.assign(proxy, { isUp: true, bytes: 0 });
  const path = await shell.files.upload(file, 'C:\\big\\', { signal });
  // The whole file is 180 MB on the wire.
  expect(proxy.bytes).toBeLessThan(100 * MB);
  expect(await sha256OfFile(host.path('C:\\big\\payload.bin'))).toBe(file.sha256);

  const sink = createWriteStream(join(host.root, 'back.bin'));
  await shell.files.read(path, { start: 0, end: file.bytes }, sink, { signal });
  await new Promise((resolve) => sink.end(resolve));
  expect(await sha256OfFile(sink.path)).toBe(file.sha256);
});

test('an upload replaces a file, and only * and ? are wildcards', async () => {
  for (const content of ['old', 'newer'])
    await shell.files.upload(localFile(Buffer.from(content)), 'C:\\logs [1]\\a[b].log', { signal });
  host.put('C/logs [1]/axbx.log', 'other');
  const found = [{ path: host.path('C:\\logs [1]\\a[b].log'), bytes: 5 }];
  expect(await shell.files.find('C:\\logs [1]\\a[b].log', { signal })).toEqual(found);
  expect(await shell.files.find('C:\\logs [?]\\a[b].*', { signal })).toEqual(found);
  expect(await shell.files.find('Q:\\*.log', { signal })).toEqual([]);
});

test('a path may start with a variable, and nothing else in it is one', async () => {
  const path = await shell.files.upload(localFile(Buffer.from('x')), '%LOCALAPPDATA%\\%PATH%.log', { signal });
  expect(path).toBe(`${host.environment.LOCALAPPDATA}/%PATH%.log`);
  expect(await shell.files.find('%LOCALAPPDATA%\\*.log', { signal })).toEqual([{ path, bytes: 1 }]);
});
