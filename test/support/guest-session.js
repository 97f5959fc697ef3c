// Looks inside a guest through OpenSSH's own client, so that a test does not rely on the product's shell.
import { spawn } from 'node:child_process';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { backoff, pollUntil } from '../../dist/host/primitives/waiting.js';

const END = 'end-of-command';
const OPTIONS = [
  ...['BatchMode=yes', 'IdentitiesOnly=yes', 'StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null'],
  // The default exchange takes many seconds under emulation.
  ...['LogLevel=error', 'KexAlgorithms=curve25519-sha256'],
].map((option) => `-o${option}`);

/**
 * Returns the port once a banner has come from it. NAT accepts a connection before the guest listens, and then knocks
 * only every few seconds, so a connection is given up after `bannerMs`, and later ones after up to six times that.
 */
export async function waitForSsh(port, { bannerMs = 1000, forMs = 480_000 } = {}) {
  const patience = backoff(bannerMs, 6 * bannerMs);
  const hearsBanner = () =>
    new Promise((resolve) => {
      const socket = connect(port, '127.0.0.1');
      socket.setTimeout(patience(), () => socket.destroy());
      socket.on('data', (data) => (resolve(data.includes('SSH-')), socket.destroy()));
      socket.on('error', () => undefined).on('close', () => resolve(false));
    });
  if (!(await pollUntil(hearsBanner, { forMs }))) throw new Error(`No SSH server answered on port ${port}.`);
  return port;
}

/** One shell on one connection, because both are slow to start in an emulated guest. It waits for the guest to boot. */
export async function openGuestSession({ port, user, key, options = [] }, forMs = 480_000) {
  const args = ['-F', 'none', ...OPTIONS, ...options, '-i', key, '-p', port, `${user}@127.0.0.1`, 'exec sh'];
  let failure;
  const attempt = async () => {
    const session = startSession(args);
    return session.run('true').then(
      () => session,
      (error) => void (failure = error),
    );
  };
  const session = await pollUntil(attempt, { forMs });
  if (!session) throw failure;
  return session;
}

function startSession(args) {
  const ssh = spawn('ssh', args);
  let complaints = '';
  ssh.stderr.on('data', (data) => (complaints += data));
  ssh.stdin.on('error', () => undefined);
  const lines = createInterface({ input: ssh.stdout })[Symbol.asyncIterator]();
  return {
    /** Returns the trimmed output, and throws unless the command succeeds. */
    async run(command) {
      ssh.stdin.write(`{ ${command}\n} </dev/null 2>&1; printf '\\n${END} %s\\n' $?\n`);
      let output = '';
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        if (line.value === `${END} 0`) return output.trim();
        if (line.value.startsWith(END)) throw new Error(`"${command}" failed in the guest: ${output}`);
        output += `${line.value}\n`;
      }
      throw new Error(`The connection ended during "${command}": ${complaints}`);
    },
    close: () => ssh.kill(),
  };
}
