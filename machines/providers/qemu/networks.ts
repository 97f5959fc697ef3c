// Private networks between QEMU machines. Each card listens on a unix socket in its machine's folder, or on loopback, and
// one small process for each network (network-switch.ts) connects to them all. So no frame leaves the host.
import { lstatSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hostFault } from '../../../domain/errors.js';
import type { QemuSpec } from '../../../domain/providers/specs.js';
import { lastClaim } from '../../../host/primitives/claims.js';
import { spawnDaemon } from '../../../host/primitives/daemon.js';
import { listIfPresent, makePrivateFolder, replaceFile, sha256 } from '../../../host/primitives/files.js';
import { isAlive } from '../../../host/primitives/processes.js';
import { pollUntil } from '../../../host/primitives/waiting.js';
import type { DriverContext } from '../../context.js';

/** A network card besides the first, which is behind NAT. */
export type Card = { mac: string } & ({ network: string; id: string } | { bridge: string });

const KEEPER = fileURLToPath(new URL('network-keeper.js', import.meta.url));
const JOIN_MS = 60_000;
const LEAVE_MS = 2000;
const SPAWN_AGAIN_MS = 3000;

export function cardsOf({ networks = [], bridges = [], project }: QemuSpec, { folder }: DriverContext): Card[] {
  const macOf = (link: string): string => `52:54${sha256(`${folder}\n${link}`).slice(0, 8).replace(/../g, ':$&')}`;
  return [
    ...networks.map((network) => ({ network, id: sha256(`${project}\n${network}`).slice(0, 12), mac: macOf(network) })),
    ...bridges.map((bridge) => ({ bridge, mac: macOf(`bridge ${bridge}`) })),
  ];
}

export function socketOf({ id }: { id: string }): string {
  return `network-${id}.sock`;
}

/** Returns when each network's switch is connected to the running machine. */
export async function joinNetworks(context: DriverContext, cards: Card[], ports?: Ports): Promise<void> {
  for (const card of cards.filter((each) => 'network' in each)) {
    const folder = makePrivateFolder(folderOf(context, card));
    const request = join(folder, `${basename(context.folder)}.joining`);
    const log = join(folder, 'switch.log');
    rmSync(request, { force: true });
    if (ports) replaceFile(request, String(ports.cards[card.id]), { sync: false });
    else symlinkSync(join(context.folder, socketOf(card)), request);
    let spawnedAt = 0;
    const isAnswered = (): boolean => {
      if (!isThere(request)) return true;
      if (hasSwitch(folder) || Date.now() - spawnedAt < SPAWN_AGAIN_MS) return false;
      spawnedAt = Date.now();
      spawnDaemon(process.execPath, [KEEPER], { log, env: { PATH: process.env.PATH } });
      return false;
    };
    await pollUntil(isAnswered, { forMs: JOIN_MS, longestPauseMs: 100 });
    if (!isThere(portOf(context, card)) || isThere(request))
      throw hostFault(`"${context.name}" could not join the network "${card.network}". See ${log}.`);
  }
}

/** After QEMU has ended. Waits for a switch that has lost its last machine to end too. */
export async function leaveNetworks(context: DriverContext, cards: Card[]): Promise<void> {
  for (const card of cards.filter((each) => 'network' in each)) {
    const folder = folderOf(context, card);
    rmSync(portOf(context, card), { force: true });
    const isInUse = (): boolean => listIfPresent(folder).some((name) => /\.(port|joining)$/.test(name));
    await pollUntil(() => isInUse() || !hasSwitch(folder), { forMs: LEAVE_MS });
  }
}

function folderOf({ folder }: DriverContext, { id }: { id: string }): string {
  return join(dirname(folder), 'networks', id);
}

function portOf(context: DriverContext, card: { id: string }): string {
  return join(folderOf(context, card), `${basename(context.folder)}.port`);
}

function hasSwitch(folder: string): boolean {
  return isAlive(lastClaim(join(folder, 'lock'))?.process);
}

function isThere(link: string): boolean {
  return lstatSync(link, { throwIfNoEntry: false }) !== undefined;
}

export interface Ports {
  monitor: number;
  /** By the id of the card's network. */
  cards: Record<string, number>;
}
