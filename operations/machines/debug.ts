// The `debug` toolset. Registers and memory need no lease, because a machine that hangs is usually held by a job.
import { z } from 'zod';
import { DEBUG_LIMITS, hexDump } from '../../domain/machine/debug.js';
import { parse } from '../../domain/pilot/tool.js';
import { integer } from '../../domain/schema/fields.js';
import { captureAction, captureFields, type CaptureAction } from '../../domain/steps/guest/schemas.js';
import { printable } from '../../domain/text/format.js';
import type { Sound } from '../../machines/debug/sound.js';
import { formatTraffic, type Traffic } from '../../machines/debug/traffic.js';
import type { Call } from '../call.js';
import { ProjectSecrets } from '../jobs/project-secrets.js';
import { defineOperation } from '../operation.js';
import { callDirect, direct, formatDirect, vmName, type DirectResult } from './direct.js';
import { resolveMachine } from './look.js';

type Captured = DirectResult & { traffic?: Traffic; sound?: Sound; files?: { path: string }[] };

const debugRegisters = defineOperation({
  name: 'debug_registers',
  toolset: 'debug',
  effect: 'read',
  description: "Read a processor's registers. A running machine goes on, and a paused one stays paused.",
  input: z.strictObject({ vm_name: vmName, cpu: integer(0, 255).optional().describe('Counted from 0') }),
  handle: async ({ vm_name, cpu = 0 }, { session, deadline }) => {
    const machine = await resolveMachine(session, vm_name, 'read');
    const { environment } = session;
    return { cpu, registers: await session.engine.read('registers', { machine, environment, cpu }, deadline) };
  },
  format: ({ registers }) =>
    Object.entries(registers)
      .map(([name, value]) => `${name.padEnd(6)} ${value}`)
      .join('\n'),
});

const debugMemory = defineOperation({
  name: 'debug_memory',
  toolset: 'debug',
  // It changes nothing, but it gives away every password in the guest, which is more than looking at it.
  effect: 'act',
  description: "Read up to 4096 bytes of a machine's physical memory. Its run state stays as it was.",
  input: z.strictObject({
    vm_name: vmName,
    address: integer(0, 2 ** 48).describe('Physical; a number, or text such as "0xffff0"'),
    bytes: integer(1, DEBUG_LIMITS.memoryBytes).optional().describe('By default 256'),
  }),
  handle: async ({ vm_name, address, bytes = 256 }, { session, deadline }) => {
    const machine = await resolveMachine(session, vm_name, 'act');
    const { environment } = session;
    const { base64 } = await session.engine.read('memory', { machine, environment, address, bytes }, deadline);
    const { masker } = new ProjectSecrets(session);
    return { address, hex: masker.blank(Buffer.from(base64, 'base64')).toString('hex') };
  },
  format: ({ address, hex }) => hexDump(BigInt(address), Buffer.from(hex, 'hex')),
});

const debugNetwork = defineOperation({
  ...direct,
  name: 'debug_network',
  toolset: 'debug',
  effect: 'act',
  description: "Capture a machine's packets into a pcap file, and say who talked to whom.",
  input: z.strictObject({ vm_name: vmName, adapter: captureAction.shape.adapter, ...captureFields }),
  handle: ({ vm_name, ...rest }, call) => capture(call, 'debug_network', vm_name, { of: 'network', ...rest }),
  format: (result: Captured) =>
    [formatDirect(result), ...(result.traffic ? [printable(formatTraffic(result.traffic))] : [])].join('\n'),
});

const debugAudio = defineOperation({
  ...direct,
  name: 'debug_audio',
  toolset: 'debug',
  effect: 'act',
  description: 'Capture what a QEMU machine plays into a WAV file, with its level, its silences and a waveform.',
  input: z.strictObject({ vm_name: vmName, ...captureFields }),
  handle: ({ vm_name, ...rest }, call) => capture(call, 'debug_audio', vm_name, { of: 'audio', ...rest }),
  format: (result: Captured) =>
    [
      formatDirect(result),
      ...(result.sound?.silences ?? []).map(({ from, to }) => `Silent from ${from} s to ${to} s.`),
    ].join('\n'),
  images: ({ files = [] }: Captured) => files.map(({ path }) => path).filter((path) => path.endsWith('.png')),
});

export const DEBUG_TOOLS = [debugRegisters, debugMemory, debugNetwork, debugAudio];

function capture(call: Call, tool: string, vm_name: string, fields: Omit<CaptureAction, 'kind'>): Promise<Captured> {
  return callDirect(call, { tool, vm_name, action: parse(captureAction, { kind: 'capture', ...fields }, tool) });
}
