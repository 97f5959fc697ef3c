// A real S3 server, SeaweedFS, on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { ensureCondaPackages } from '../support/conda.js';
import { unusedPort } from '../support/ports.js';
import { until } from '../support/project.js';

export const BUCKET = 'evidence';
export const LOGIN = { accessKeyId: 'checkride', secretAccessKey: 'secret-of-the-test-store' };
/** With the SDK's look for a cloud host's role switched off. */
export const AWS_VARIABLES = {
  AWS_ACCESS_KEY_ID: LOGIN.accessKeyId,
  AWS_SECRET_ACCESS_KEY: LOGIN.secretAccessKey,
  AWS_EC2_METADATA_DISABLED: 'true',
};

export const ensureSeaweed = async (say) => join(await ensureCondaPackages(['seaweedfs=4.18'], say), 'bin/weed');

export async function startSeaweed() {
  const folder = mkdtempSync(join(tmpdir(), 'checkride-s3-'));
  const credentials = [{ accessKey: LOGIN.accessKeyId, secretKey: LOGIN.secretAccessKey }];
  const identities = [{ name: 'test', credentials, actions: ['Admin', 'Read', 'Write', 'List'] }];
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
  const ports = {};
  for (const part of ['master', 'volume', 'filer', 's3'])
    for (const name of [`${part}.port`, `${part}.port.grpc`]) ports[name] = await unusedPort();
  const options = {
    ...{ dir: folder, ip: '127.0.0.1', 'ip.bind': '127.0.0.1', 'master.telemetry': false, ...ports },
    ...{ s3: true, 's3.config': join(folder, 's3.json'), 's3.port.iceberg': 0 },
    ...{ 'filer.localSocket': join(folder, 'filer.sock'), 's3.localSocket': join(folder, 's3.sock') },
    ...{ 'master.volumeSizeLimitMB': 64, 'volume.max': 100 },
  };
  const log = openSync(join(folder, 'log'), 'w');
  const args = Object.entries(options).map(([name, value]) => `-${name}=${value}`);
  const server = spawn(await ensureSeaweed(), ['server', ...args], { cwd: folder, stdio: ['ignore', log, log] });
  const ended = once(server, 'exit');
  const endpoint = `http://127.0.0.1:${ports['s3.port']}`;
  const client = new S3Client({ endpoint, region: 'us-east-1', credentials: LOGIN, forcePathStyle: true });
  const accepts = (command) => () => client.send(command).catch(() => false);
  await until('the S3 server', accepts(new CreateBucketCommand({ Bucket: BUCKET })));
  await until('its volumes', accepts(new PutObjectCommand({ Bucket: BUCKET, Key: 'ready', Body: 'ready' })));
  return {
    endpoint,
    port: ports['s3.port'],
    async stop() {
      server.kill('SIGKILL');
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
