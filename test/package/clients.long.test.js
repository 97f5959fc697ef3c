// The protocol's own tools against the server: its Inspector, and its conformance suite.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BIN } from '../support/project.js';
import { useShellProject } from '../support/shell-project.js';
import { serveOverHttp } from './http-server.js';
import { pathOfClient, pathOfNode } from './tools.js';

const fixture = useShellProject();
let server, token, proxy;

beforeAll(async () => {
  ({ token } = await fixture.project.json(['token', 'create', 'suite', '--write']));
  server = await serveOverHttp(fixture.project);
  // The conformance suite cannot send a token. This adds one, and leaves Host and Origin as they came.
  proxy = createServer((incoming, response) => {
    const options = { method: incoming.method, headers: { ...incoming.headers, authorization: `Bearer ${token}` } };
    incoming.pipe(
      request(server.url, options, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))),
    );
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
});
afterAll(async () => {
  proxy.close().closeAllConnections();
  await server.stop();
});

function run(client, args) {
  const { folder, env } = fixture.project;
  const options = { cwd: folder, env: { ...env, HOME: folder, NO_COLOR: '1' }, extendEnv: false, stdin: 'ignore' };
  return execa(pathOfNode('22'), [pathOfClient(client), ...args], options);
}

test.each(['stdio', 'HTTP'])('the Inspector lists and calls the tools over %s', async (transport) => {
  const variables = ['CHECKRIDE_HOME', 'VBOX_USER_HOME', 'VBOX_IPC_SOCKETID'].flatMap((name) => [
    '-e',
    `${name}=${fixture.project.env[name]}`,
  ]);
  const target =
    transport === 'stdio'
      ? [process.execPath, BIN, 'mcp', ...variables]
      : [server.url, '--transport', 'http', '--header', `Authorization: Bearer ${token}`];
  const ask = async (...args) => JSON.parse((await run('inspector', ['--cli', ...target, '--method', ...args])).stdout);
  await fixture.project.up();

  expect((await ask('tools/list')).tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['job_start', 'vm_run']),
  );
  const { structuredContent } = await ask(
    'tools/call',
    '--tool-name',
    'vm_run',
    '--tool-arg',
    'vm_name=box',
    'command=echo hi',
  );
  expect(structuredContent).toMatchObject({ exit_code: 0, stdout: 'hi\n' });
  const { contents } = await ask('resources/read', '--uri', `checkride://jobs/${structuredContent.job_id}/log`);
  expect(contents[0].text).toContain('| hi');
  const { messages } = await ask('prompts/get', '--prompt-name', 'onboarding', '--prompt-args', 'goal=Acme');
  expect(messages[0].content.text).toMatch(/^# Onboarding[^]*wants: Acme$/);
});

// The other scenarios call tools, prompts and resources of the suite's own, or need sessions or another capability.
test.each(['server-initialize', 'ping', 'tools-list', 'resources-list', 'prompts-list', 'dns-rebinding-protection'])(
  'the conformance scenario %s passes',
  async (scenario) => {
    const url = `http://127.0.0.1:${proxy.address().port}/mcp`;
    const { stdout } = await run('conformance', ['server', '--url', url, '--scenario', scenario]);
    expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
  },
);
