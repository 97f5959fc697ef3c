import { randomUUID } from 'node:crypto';
import { createPowerShellShell } from '../../../../dist/machines/shells/powershell/index.js';
import { WinRmTransport } from '../../../../dist/machines/shells/winrm-transport.js';

export const signal = new AbortController().signal;

export function shellOver(endpoint, login = {}) {
  const transport = new WinRmTransport(endpoint, 'win');
  return createPowerShellShell(transport, { machine: 'win', password: endpoint.password, isDuplex: true, ...login });
}

export async function start(shell, script, options = {}) {
  const [id, command] = [randomUUID(), { script: [script].flat(), env: {}, ...options }];
  await shell.commands.prepare(id, command, signal);
  await shell.commands.launch(id, command, signal);
  return id;
}

export async function finish(shell, id) {
  const output = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
  for (;;) {
    const look = await shell.commands.look(
      id,
      { stdout: output.stdout.length, stderr: output.stderr.length },
      1000,
      signal,
    );
    for (const channel of ['stdout', 'stderr']) output[channel] = Buffer.concat([output[channel], look[channel]]);
    if (look.state === 'running' || look.more) continue;
    await shell.commands.discard(id, signal);
    return { ...look, stdout: `${output.stdout}`, stderr: `${output.stderr}` };
  }
}

export const run = async (shell, script, options) => finish(shell, await start(shell, script, options));
