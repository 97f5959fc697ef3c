// Asks another host for something, and waits for as long as it is there.
import { CheckrideError, noAnswer } from '../../domain/errors.js';
import type { Host } from '../../domain/fleet/hosts.js';
import type { RemoteCallName, RemoteInput, RemoteOutput, RemoteReply } from '../../domain/fleet/remote-calls.js';
import { AccessDenied } from '../../domain/settings/access.js';
import { within } from '../../host/primitives/waiting.js';
import type { Call } from '../call.js';
import { findHost, requirePresent } from './directory.js';

const USUAL_MS = 30_000;
const LOOK_MS = 3000;

export async function ask<Name extends RemoteCallName>(
  call: Call,
  host: Host,
  name: Name,
  input: RemoteInput<Name>,
  longestMs = USUAL_MS,
): Promise<RemoteOutput<Name>> {
  const { audience, actor, grant, engine } = call.session;
  const { fleet } = await engine.connect(call.deadline);
  const within_ms = Math.max(1000, Math.min(longestMs, call.deadline - Date.now()));
  const request = { host: requirePresent(host).id, name, input, caller: { audience, actor, grant }, within_ms };
  const [calledOff, giveUpAt] = [new AbortController(), Date.now() + within_ms + LOOK_MS];
  const sending = fleet.send(request, calledOff.signal).then((reply) => ({ reply }));
  let answer: { reply?: RemoteReply } | undefined;
  while (!(answer = await within(LOOK_MS, sending))) {
    const now = await findHost(call, host.name).catch(() => undefined);
    if (now?.state === 'away' || call.signal?.aborted || Date.now() > giveUpAt) calledOff.abort();
  }
  const { value, error } = answer.reply ?? {};
  if (value) return value as RemoteOutput<Name>;
  if (!error) {
    const doubt =
      name === 'call' ? ' If the call changes something, it may have done so: look before you repeat it.' : '';
    throw noAnswer(`Host ${host.name} did not answer.${doubt} See: checkride host list`);
  }
  const message = `On ${host.name}: ${error.message}`;
  throw error.reason
    ? new AccessDenied(error.reason, message)
    : new CheckrideError(error.kind, message, error.problems);
}
