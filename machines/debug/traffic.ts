// The summary of a pcap file, as both hypervisors write it: Ethernet, in the host's byte order.
import { open } from 'node:fs/promises';
import { readPacket, type Packet } from './packets.js';

export interface Conversation {
  protocol: string;
  /** Whoever was seen to speak first. */
  from: string;
  to: string;
  packets: number;
  bytes: number;
  /** Whether `to` sent anything. */
  answered: boolean;
  reset: boolean;
}

export interface Traffic {
  packets: number;
  bytes: number;
  protocols: Record<string, number>;
  /** The largest first. */
  conversations: Conversation[];
  dns_names: string[];
}

const FILE_HEADER = 24;
const RECORD_HEADER = 16;
const CHUNK_BYTES = 1024 * 1024;
const KEPT = { conversations: 10_000, told: 20 };

export async function summariseTraffic(path: string): Promise<Traffic> {
  const traffic: Traffic = { packets: 0, bytes: 0, protocols: {}, conversations: [], dns_names: [] };
  const conversations = new Map<string, Conversation>();
  for await (const frame of framesOf(path)) {
    const packet = readPacket(frame);
    traffic.packets++;
    traffic.bytes += frame.length;
    traffic.protocols[packet.protocol] = (traffic.protocols[packet.protocol] ?? 0) + 1;
    const { question } = packet;
    if (question && traffic.dns_names.length < KEPT.told && !traffic.dns_names.includes(question))
      traffic.dns_names.push(question);
    count(conversations, packet, frame.length);
  }
  traffic.conversations = [...conversations.values()].sort((a, b) => b.bytes - a.bytes).slice(0, KEPT.told);
  return traffic;
}

export function formatTraffic({ protocols, conversations, dns_names }: Traffic): string {
  const remark = ({ reset, answered }: Conversation): string => (reset ? ', reset' : answered ? '' : ', no answer');
  return [
    Object.entries(protocols)
      .map(([protocol, packets]) => `${protocol} ${packets}`)
      .join(', '),
    ...conversations.map(
      (talk) =>
        `${talk.protocol} ${talk.from} > ${talk.to}: ${talk.packets} packets, ${talk.bytes} bytes${remark(talk)}`,
    ),
    ...(dns_names.length > 0 ? [`Names looked up: ${dns_names.join(', ')}`] : []),
  ].join('\n');
}

function count(conversations: Map<string, Conversation>, { protocol, from, to, isReset }: Packet, bytes: number): void {
  if (from === undefined || to === undefined) return;
  const key = [protocol, ...[from, to].sort()].join(' ');
  if (!conversations.has(key) && conversations.size < KEPT.conversations)
    conversations.set(key, { protocol, from, to, packets: 0, bytes: 0, answered: false, reset: false });
  const conversation = conversations.get(key);
  if (!conversation) return;
  conversation.packets++;
  conversation.bytes += bytes;
  conversation.answered ||= from !== conversation.from;
  conversation.reset ||= isReset === true;
}

/** A last record that was cut short is left out. */
async function* framesOf(path: string): AsyncGenerator<Buffer> {
  let rest = Buffer.alloc(0);
  const chunks = (await open(path)).createReadStream({ start: FILE_HEADER, highWaterMark: CHUNK_BYTES });
  for await (const chunk of chunks as AsyncIterable<Buffer>) {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= RECORD_HEADER && rest.length >= RECORD_HEADER + rest.readUInt32LE(8)) {
      const end = RECORD_HEADER + rest.readUInt32LE(8);
      yield rest.subarray(RECORD_HEADER, end);
      rest = rest.subarray(end);
    }
  }
}
