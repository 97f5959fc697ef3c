import { messageOf } from '../domain/errors.js';
import { log } from '../host/primitives/log.js';
import { sweepTransfers } from '../host/stores/sent-files.js';
import { sleep } from '../host/primitives/waiting.js';
import { enforce } from '../operations/evidence/retention.js';
import { Session } from '../operations/session.js';

const EVERY_MS = 3_600_000;

/** Enforces the home's limits on evidence, now and for as long as the worker lives. */
export async function keepHouse(): Promise<never> {
  const session = new Session({ audience: 'person', actor: 'retention' });
  for (; ; await sleep(EVERY_MS)) {
    try {
      sweepTransfers(session.home);
      for (const { id, bytes, reason } of (await enforce(session))?.removed ?? [])
        log('info', 'Retention removed evidence.', { id, bytes, reason });
    } catch (error) {
      log('error', 'Retention failed.', { error: messageOf(error) });
    }
  }
}
