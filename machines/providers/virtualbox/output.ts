// Reads what VBoxManage prints. Only keys and symbolic codes count, because every sentence may be translated.
import type { Snapshot } from '../../../domain/machine/machine.js';

export interface VmInfo {
  /** Of a key that repeats, the first value. */
  values: Map<string, string>;
  forwards: Forward[];
  /** As printed, which a name or a description can forge. The settings file has the truth. */
  printedSnapshots: Snapshot[];
}

export interface Forward {
  name: string;
  /** Counted from 1. */
  adapter: number;
  protocol: string;
  hostAddress: string;
  hostPort: number;
  guestPort: number;
}

export const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';

const KEY = /(?:"([^"\n]*)"|([^\s="][^="\n]*))=/y;
/** Most values escape quotes and backslashes, and may span lines. */
const ESCAPED_VALUE = /"([^"\\]*(?:\\[^][^"\\]*)*)"/y;
/** These escape nothing. */
const VERBATIM_KEY = /^(VMStateFile|Forwarding\(\d+\))$/;
const PRINTED_SNAPSHOT = new RegExp(`^SnapshotName([-\\d]*)="([^]*?)"\\nSnapshotUUID\\1="(${UUID})"$`, 'gm');

/** Parses `showvminfo --machinereadable`. */
export function parseVmInfo(output: string): VmInfo {
  const text = `${output.replaceAll('\r\n', '\n')}\n`;
  const info: VmInfo = { values: new Map(), forwards: [], printedSnapshots: [] };
  let adapter = 1;
  for (let at = 0; at < text.length; at = text.indexOf('\n', at) + 1 || text.length) {
    const start = matchAt(KEY, text, at);
    const key = start?.[1] ?? start?.[2];
    if (!start || key === undefined) continue;
    if (key === 'SnapshotName') {
      // From here on any line can be a part of someone's text, so no more keys are believed.
      const printed = [...text.slice(at).matchAll(PRINTED_SNAPSHOT)];
      info.printedSnapshots = printed.map(([, , name = '', id = '']) => ({ id, name }));
      break;
    }
    at += start[0].length;
    const escaped = VERBATIM_KEY.test(key) ? null : matchAt(ESCAPED_VALUE, text, at);
    const value =
      escaped?.[1]?.replace(/\\(["\\])/g, '$1') ?? text.slice(at, text.indexOf('\n', at)).replace(/^"(.*)"$/s, '$1');
    at += escaped?.[0].length ?? 0;
    adapter = Number(/^nic(\d+)$/.exec(key)?.[1] ?? adapter);
    if (key.startsWith('Forwarding(')) info.forwards.push(...parseForward(value, adapter));
    else if (!info.values.has(key)) info.values.set(key, value);
  }
  return info;
}

/** Parses `list vms` and `list runningvms`, which escape nothing. */
export function parseVmList(output: string): { uuid: string; name: string }[] {
  const entries = output.replaceAll('\r\n', '\n').matchAll(new RegExp(`^"([^]*?)" \\{(${UUID})\\}$`, 'gm'));
  return [...entries].map(([, name = '', uuid = '']) => ({ uuid, name }));
}

/** `7.2.22` of `7.2.22_Debianr175245`, after whatever warning comes first. */
export function parseVersion(output: string): string | undefined {
  return /^(\d+\.\d+\.\d+)\S*$/m.exec(output)?.[1];
}

function parseForward(rule: string, adapter: number): Forward[] {
  const [, name = '', protocol, hostAddress = '', hostPort, guestPort] =
    /^(.*),(tcp|udp),([^,]*),(\d+),[^,]*,(\d+)$/.exec(rule) ?? [];
  return protocol
    ? [{ name, adapter, protocol, hostAddress, hostPort: Number(hostPort), guestPort: Number(guestPort) }]
    : [];
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}
