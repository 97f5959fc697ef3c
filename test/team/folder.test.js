import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FolderStore } from '../../dist/blackbox/replica/folder-store.js';
import { replicate } from '../../dist/operations/evidence/replica.js';
import { newHome } from '../evidence/boxes.js';
import { copyContract } from './copy-contract.js';
import { storeContract } from './store-contract.js';

function open() {
  const to = mkdtempSync(join(tmpdir(), 'checkride-replica-'));
  onTestFinished(() => rmSync(to, { recursive: true }));
  return { store: new FolderStore(to), place: { to } };
}

describe('a folder', () => {
  storeContract(() => open().store);
  copyContract(open);
});

test.each([
  [{ to: 'https://bucket.example/x' }, 'Write s3://BUCKET/PREFIX'],
  [{ to: 's3://bucket/../x' }, 'is no replica'],
  [{ to: 'state/copy' }, 'inside the home'],
  [{ to: 'copy', region: 'eu-west-1' }, 'only with a bucket'],
  [{ to: 's3://bucket', endpoint: 'localhost:9000' }, 'is not an address'],
  [{ to: 's3://bucket', endpoint: 'http://a:b@127.0.0.1:1' }, 'holds a login'],
  [{ to: 's3://bucket', endpoint: 'http://127.0.0.1:1' }, 'Set both'],
  [{ to: 'copy', off: true }, 'cannot go with'],
])('replicate refuses %j', async (input, message) => {
  const site = newHome('person', { AWS_ACCESS_KEY_ID: 'half' });
  await expect(site.call(replicate, input)).rejects.toThrow(message);
  expect((await site.value(replicate, {})).to).toBeNull();
});
