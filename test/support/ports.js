// Ports that a test writes into its settings some time before anything listens on them.
import { freePort } from '../../dist/host/primitives/ports.js';

/** Below the range from which the system gives ports to other listeners, and apart for each of Vitest's workers. */
const SHARE = 2000;
const FIRST = 12_000 + SHARE * Number(process.env.VITEST_POOL_ID ?? 0);
let next = process.pid;

export async function unusedPort() {
  for (let tries = 0; tries < SHARE; tries++) {
    const port = FIRST + (next++ % SHARE);
    if ((await freePort(port)) === port) return port;
  }
  throw new Error(`No port from ${FIRST} on is free.`);
}
