// Another host's screen, live.
import type { LiveScreen, ScreenSize } from '../../domain/dashboard/live-screen.js';
import { sleep } from '../../host/primitives/waiting.js';
import { admitOnly } from '../access/audited.js';
import type { Call } from '../call.js';
import { screenSource } from '../dashboard/screen.js';
import { hostOfJob } from './copying.js';
import { isOwn, requireHost, resolveAddress } from './directory.js';
import { ask } from './remote-call.js';

export interface Watched {
  vm_name: string;
  job_id?: string;
  size: ScreenSize;
}

// Each picture is a workflow.
const REST_MS: Record<ScreenSize, number> = { full: 250, small: 2000 };

/** For a screen of this host it returns at once, with the name to use here. Otherwise it ends only by throwing. */
export async function followIfElsewhere(
  { vm_name, job_id, size }: Watched,
  callOf: () => Call,
  send: (screen: LiveScreen) => Promise<void>,
): Promise<string> {
  await admitOnly(screenSource, { job_id }, callOf());
  const address = job_id === undefined ? await resolveAddress(callOf(), vm_name) : undefined;
  const name = job_id !== undefined ? await hostOfJob(callOf(), job_id) : address?.host.name;
  const request = { vm_name: address?.machine ?? vm_name, job_id, size };
  if (name === undefined || (address && isOwn(callOf(), address.host))) return request.vm_name;
  for (let seen: string | undefined; ; await sleep(REST_MS[size], callOf().signal)) {
    await admitOnly(screenSource, { job_id }, callOf());
    const { screen, hash } = await ask(callOf(), await requireHost(callOf(), name), 'watch', { ...request, seen });
    if (screen) await send(screen);
    seen = hash ?? seen;
  }
}
