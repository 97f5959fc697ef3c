// Replies that other projects recorded from Windows. They are not ours to ship, so they are read where they lie.
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { decodeClixml, RemoteProcess, Session } from '../../../../dist/machines/shells/winrm/index.js';
import { runCommand } from './run-command.js';
import { answerChallenge } from '../../../../dist/machines/shells/winrm/ntlm.js';
import { PAIR, readChallenge, writeNegotiate } from '../../../../dist/machines/shells/winrm/ntlm-messages.js';
import { readReceived, readReply, readShellId } from '../../../../dist/machines/shells/winrm/soap.js';
import { fieldOf } from './challenge.js';

const folder = process.env.CHECKRIDE_WINRM_RECORDINGS ?? join(import.meta.dirname, '../../../../../shared/winrm');
const isAbsent = !existsSync(folder);
if (isAbsent)
  console.warn(
    `Skipping the recorded Windows exchanges: ${folder} is absent. CHECKRIDE_WINRM_RECORDINGS names another folder.`,
  );

const used = new Set();
const read = (name) => (used.add(name), readFileSync(join(folder, name)));
const messagesOf = (name) => parse(`${read(`pypsrp/${name}.yml`)}`).messages;
const actionOf = (xml) => /Action[^>]*>[^<]*\/(\w+)</.exec(xml)[1];
const bodyOf = (xml) => readReply(`${xml}`, /RelatesTo>([^<]+)/.exec(xml)?.[1] ?? 'none');
const signal = new AbortController().signal;

/** Answers each request with the next recorded reply, provided that the recorded request had the same action. */
async function replay(name) {
  const messages = messagesOf(name);
  const server = createServer(async (request, response) => {
    const xml = await text(request);
    if (actionOf(xml) !== actionOf(messages[0].request)) return response.writeHead(418).end();
    const message = messages.shift();
    response.writeHead(message.transport_error?.code ?? 200, { 'content-type': 'application/soap+xml;charset=UTF-8' });
    response.end(message.response.replace(/(?<=<a:RelatesTo>)[^<]+/, /MessageID>([^<]+)/.exec(xml)[1]));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const { port } = server.address();
  return {
    messages,
    endpoint: { host: '127.0.0.1', port, user: 'a', password: 'b', auth: 'basic', allowUnencrypted: true },
  };
}

describe.skipIf(isAbsent)('recorded from Windows', () => {
  test.each([
    ['test_winrs_standard', { stdout: 'hi\r\n', stderr: '', exitCode: 0 }],
    ['test_winrs_operation_timeout', { stdout: 'hi\nhi again\n', exitCode: 0 }],
    ['test_winrs_stderr_rc', { stdout: 'out \r\n', stderr: 'err \r\n', exitCode: 1 }],
    ['test_winrs_unicode', { stdout: 'こんにちは\n' }],
    ['test_winrs_environment', { stdout: expect.stringContaining('\r\n_-(){}[]<>*+-/\\?"!@#$^&|;:i,.`~0=') }],
    ['test_winrs_extra_opts', { stdout: 'C:\\Windows\r\n' }],
  ])('%s', async (name, expected) => {
    const { endpoint, messages } = await replay(name);
    expect(await runCommand(new Session(endpoint), 'recorded')).toMatchObject(expected);
    expect(messages).toEqual([]);
  });

  test('two commands, a shell each', async () => {
    const { endpoint, messages } = await replay('test_client_execute_cmd');
    expect((await runCommand(new Session(endpoint), 'dir')).stdout).toContain('Directory of C:\\Users\\vagrant');
    expect((await runCommand(new Session(endpoint), 'echo abc')).stdout).toBe('abc\r\n');
    expect(messages).toEqual([]);
  });

  test('input in two parts', async () => {
    const { endpoint, messages } = await replay('test_winrs_send');
    const process = await RemoteProcess.start(new Session(endpoint), 'powershell.exe -', signal);
    for (const end of [false, true]) await process.send(Buffer.from('x'), { end }, signal);
    expect(`${(await process.receive(signal)).stdout}`).toBe('output 1\noutput 2\n');
    await process.close();
    expect(messages).toEqual([]);
  });

  test('a command that has vanished has an unknown outcome, and is not run again', async () => {
    const { endpoint, messages } = await replay('test_winrs_bad_cmd_id');
    await expect(runCommand(new Session(endpoint), 'recorded')).rejects.toMatchObject({
      reason: 'lost',
      code: 2150858843,
    });
    expect(messages).toEqual([]);
  });

  test('the faults and replies of Server 2008 R2', () => {
    const [, refused, , output] = messagesOf('test_winrs_no_cmd_shell');
    expect(() => bodyOf(refused.response)).toThrow(/2147942402 \(0x80070002\).*cannot find the file/);
    expect(`${readReceived(bodyOf(output.response)).stdout}`).toBe('hi\n');
  });

  test("a provider's fault", () => {
    expect(() => bodyOf(messagesOf('test_winrs_fail_poll_process')[1].response)).toThrow(
      /fault 87 .*parameter is incorrect/,
    );
  });

  test("a host's configuration", () => {
    expect(bodyOf(messagesOf('test_wsman_update_envelope_size_500')[0].response).textContent).toMatch(/^500/);
  });

  test.each([
    ['open_shell_v1', 'uuid:739990FF-1492-4CDD-80BB-6E07ADB06D85'],
    ['open_shell_v2', '62DE33F0-8674-43D9-B6A5-3298012CC4CD'],
  ])('%s', (name, id) => {
    expect(readShellId(bodyOf(read(`winrb/${name}.xml`)))).toBe(id);
  });

  test.each([
    ['soap_fault_v1', /2150858778.*class does not exist/],
    ['soap_fault_v2', /2150858778.*class does not exist/],
    ['wmi_error_v2', /2150859173.*30 concurrent shells/],
  ])('%s', (name, message) => {
    expect(() => bodyOf(read(`winrb/${name}.xml`))).toThrow(message);
  });

  test('CLIXML', () => {
    expect(decodeClixml(`${read('pypsrp/test_sanitise_clixml_with_no_errors.xml')}`)).toBe('');
    const error = decodeClixml(`${read('pypsrp/test_sanitise_clixml_with_error.xml')}`);
    expect(error).toMatch(
      /^fake : The term 'fake' [^<]*\r\nAt line:1 char:1\r\n[^<]*CommandNotFoundException\r\n \r\n$/,
    );
  });

  test('the challenge of Windows 10 is answered with its own time and a MIC', async () => {
    const challenge = read('pyspnego/ntlm_challenge');
    const { message } = await answerChallenge({ user: 'a', password: 'b' }, { negotiate: writeNegotiate(), challenge });
    expect(fieldOf(message, 0)).toEqual(Buffer.alloc(24));
    expect(fieldOf(message, 1).subarray(24, 32)).toEqual(readChallenge(challenge).pairs.get(PAIR.timestamp));
    expect(message.subarray(72, 88)).not.toEqual(Buffer.alloc(16));
  });

  test('no recording is left out', () => {
    const all = readdirSync(folder, { recursive: true }).filter((name) => /\/(?!LICENSE)/.test(name));
    expect([...used].sort()).toEqual(all.sort());
  });
});
