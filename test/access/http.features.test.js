// Tokens, pins and allowed folders with a real engine, through the SDK's clients.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { request as requestSecurely } from 'node:https';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOOLS } from '../../dist/operations/index.js';
import { serveOverHttp } from '../package/http-server.js';
import { gate, useShellProject } from '../support/shell-project.js';

const fixture = useShellProject(({ ssh }) => ({ project: 'shop', machines: { other: { ssh: { ...ssh, port: 1 } } } }), {
  CHECKRIDE_ALLOWED_FOLDERS: '',
});
const clients = [];
let server, tokens;

beforeAll(async () => {
  const { project } = fixture;
  const config = project.write('bank/checkride.yaml', { project: 'bank' });
  const create = async (...args) => (await project.json(['token', 'create', ...args])).token;
  tokens = {
    writer: await create('ci', '--write'),
    reader: await create('viewer'),
    foreign: await create('teller', '--write', '--config', config),
  };
  server = await serveOverHttp(project, ['--toolsets', 'all']);
});
afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await server.stop();
});

async function connect(token) {
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(server.url), { requestInit }));
  clients.push(client);
  return client;
}

async function call(client, name, args = {}) {
  const reply = await client.callTool({ name, arguments: args });
  if (!reply.structuredContent) throw new Error(reply.content[0].text);
  return reply.structuredContent;
}

function post(message, headers, { url = server.url, ...options } = {}) {
  const all = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers };
  return new Promise((resolve, reject) =>
    (url.startsWith('https') ? requestSecurely : request)(
      url,
      { method: 'POST', headers: all, agent: false, ...options },
      (response) => resolve(response.resume().statusCode),
    )
      .on('error', reject)
      .end(JSON.stringify({ jsonrpc: '2.0', id: 1, ...message })),
  );
}

test('with no token, no tool, resource or prompt answers', async () => {
  const calls = TOOLS.map(({ name }) => ({ method: 'tools/call', params: { name } }));
  const lists = ['initialize', 'tools/list', 'resources/list', 'resources/read', 'prompts/get'].map((method) => ({
    method,
  }));
  const codes = [];
  for (const message of [...calls, ...lists]) codes.push(await post(message));
  expect(new Set(codes)).toEqual(new Set([401]));
});

test('a token is not enough under a strange Host or Origin, or with too large a request', async () => {
  const authorization = `Bearer ${tokens.writer}`;
  const ping = (headers) => post({ method: 'ping' }, { authorization, ...headers });
  const variations = [
    {},
    { host: 'other.example' },
    { origin: 'http://other.example' },
    { origin: 'null' },
    { 'content-length': 5e6 },
  ];
  expect(await Promise.all(variations.map(ping))).toEqual([200, 403, 403, 403, 413]);
});

test("a job and its evidence are its project's, before a worker has opened it too, and the audit log says who did what", async () => {
  const { project, sshd } = fixture;
  const [writer, reader, foreign] = await Promise.all(Object.values(tokens).map(connect));
  const plan = { machine: 'box', steps: [{ run: gate('go') }], checks: [{ run: 'ls go' }] };
  const { supervisor, worker } = await project.up();
  process.kill(supervisor, 'SIGSTOP');
  process.kill(worker, 'SIGKILL');
  let job_id;
  try {
    ({ job_id } = await call(writer, 'job_start', { plan }));
    expect(project.events(job_id)).toEqual([]);
    expect((await call(reader, 'job_list')).jobs).toMatchObject([{ job_id }]);
    expect((await call(foreign, 'job_list')).jobs).toEqual([]);
    await expect(call(foreign, 'job_control', { job_id, action: 'cancel' })).rejects.toThrow('There is no job');
  } finally {
    process.kill(supervisor, 'SIGCONT');
  }
  await project.untilOutput(job_id, '1-1', 'waiting');
  expect((await reader.listTools()).tools.every(({ annotations }) => annotations.readOnlyHint)).toBe(true);
  await expect(call(reader, 'job_steer', { job_id, message: 'stop' })).rejects.toThrow('is read-only');
  await expect(call(foreign, 'job_start', { plan })).rejects.toThrow('There is no machine "box"');
  sshd.write('go');
  expect(await call(reader, 'job_status', { job_id, wait_seconds: 45 })).toMatchObject({ status: 'SUCCESS' });

  const read = async (client, uri) => (await client.readResource({ uri })).contents[0].text;
  const [{ uri }] = (await reader.listResources()).resources;
  expect(await read(reader, uri)).toContain('ls go');
  const { files } = JSON.parse(await read(reader, `checkride://jobs/${job_id}/files`));
  expect(await read(reader, files.find((file) => file.uri.endsWith('1-1.stdout')).uri)).toBe('waiting\n');
  expect((await foreign.listResources()).resources).toEqual([]);
  for (const { uriTemplate } of (await foreign.listResourceTemplates()).resourceTemplates)
    await expect(read(foreign, uriTemplate.replace('{job_id}', job_id).replace('{+path}', 'job.json'))).rejects.toThrow(
      'There is no job',
    );
  await expect(read(reader, `checkride://jobs/${job_id}/files/..%2F..%2Fkeyring.json`)).rejects.toThrow('has no file');

  const { entries } = await project.json(['audit', '--job', job_id]);
  expect(entries.map(({ actor, operation, outcome }) => `${actor} ${operation} ${outcome}`).slice(-3)).toEqual([
    'mcp:viewer job_steer denied',
    'mcp:teller job_control denied',
    'mcp:ci job_start ok',
  ]);
  expect(project.events(job_id, 'job.started')).toMatchObject([{ actor: 'mcp:ci' }]);
});

test('a path that a job learns only as it runs is held to the allowed folders too', async () => {
  const { project, sshd } = fixture;
  const steps = [
    { run: `echo ${sshd.ssh.key}.pub`, save: 'path' },
    { upload: { from: '{{saved.path}}', to: 'taken' } },
  ];
  expect(await project.fly({ machine: 'box', steps })).toMatchObject({
    status: 'FAILED',
    outcome: expect.stringContaining('outside the allowed folders'),
  });
  expect(() => sshd.read('taken')).toThrow('ENOENT');
  expect((await project.json(['run', project.write('own.yaml', { machine: 'box', steps })])).status).toBe('SUCCESS');
});

test('a pinned server has no vm_name, and takes no other machine, in a plan or a job', async () => {
  const { project } = fixture;
  const client = await project.connect(['--machine', 'BOX', '--toolsets', 'all']);
  expect(
    JSON.stringify(
      (await client.listTools()).tools.map(({ inputSchema }) => [
        Object.keys(inputSchema.properties),
        inputSchema.required,
      ]),
    ),
  ).not.toContain('vm_name');
  expect(Buffer.byteLength(client.getInstructions())).toBeLessThanOrEqual(2048);
  expect(await call(client, 'vm_run', { command: 'echo hi' })).toMatchObject({ stdout: 'hi\n' });
  expect((await call(client, 'vm_list')).machines).toMatchObject([{ name: 'box' }]);
  expect((await call(client, 'job_start', { plan: { steps: [{ run: 'true' }] } })).scope).toContain('on box');
  await expect(call(client, 'job_start', { plan: { machine: 'other', steps: ['start'] } })).rejects.toThrow(
    'only for box',
  );
  const job_id = await project.start({ machine: 'other', steps: [{ confirm: 'Go?' }] });
  await expect(call(client, 'job_control', { job_id, action: 'resume' })).rejects.toThrow('only for box');
  expect((await project.cli(['mcp', '--machine', 'bxo'])).stderr).toContain('Did you mean "box"');
});

test('revoking a token ends the access of a client that is connected', async () => {
  const client = await connect(tokens.writer);
  await call(client, 'job_list');
  await fixture.project.cli(['token', 'revoke', 'ci']);
  await expect(call(client, 'job_list')).rejects.toThrow('is revoked');
});

test('it listens beyond loopback only with TLS, which works', async () => {
  const { project } = fixture;
  expect(await project.json(['mcp', '--http', '0.0.0.0:0'])).toMatchObject({
    exitCode: 2,
    error: { message: expect.stringContaining('--tls-cert') },
  });
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(project.folder, name));
  const subject = ['-subj', '/CN=lab', '-addext', 'subjectAltName=DNS:lab.example'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-out', cert, '-keyout', key, ...subject], {
    stdio: 'ignore',
  });
  const secure = await serveOverHttp(project, ['--tls-cert', cert, '--tls-key', key, '--allow-host', 'lab.example']);
  const headers = { authorization: `Bearer ${tokens.reader}`, host: 'lab.example' };
  const code = await post({ method: 'ping' }, headers, { url: secure.url, ca: readFileSync(cert) }).finally(
    secure.stop,
  );
  expect(code).toBe(200);
});
