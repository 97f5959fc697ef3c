import { decode } from '../../../../dist/domain/text/encoding.js';
import { decodeClixml, RemoteProcess } from '../../../../dist/machines/shells/winrm/index.js';

/** Runs a command line to its end, and keeps its output in memory. */
export async function runCommand(session, commandLine, { input, signal = new AbortController().signal } = {}) {
  const remote = await RemoteProcess.start(session, commandLine, signal);
  const [stdout, stderr] = [[], []];
  // Decoded only once joined, since a character can straddle two replies.
  const text = (chunks) => decode(Buffer.concat(chunks));
  try {
    if (input) await remote.send(input, { end: true }, signal);
    for (;;) {
      const { exitCode, ...output } = await remote.receive(signal);
      stdout.push(output.stdout);
      stderr.push(output.stderr);
      if (exitCode !== undefined) return { stdout: text(stdout), stderr: decodeClixml(text(stderr)), exitCode };
    }
  } finally {
    await remote.close();
  }
}
