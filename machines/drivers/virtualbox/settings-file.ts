// VBoxManage prints snapshot names and descriptions unescaped, so that no parser can tell a real snapshot from the
// text of one. In the VM's settings file, which VirtualBox rewrites on every change, all text is escaped.
import type { Snapshot } from '../../../domain/machine.js';
import { UUID } from './output.js';

const SNAPSHOT = new RegExp(`<Snapshot uuid="\\{(${UUID})\\}" name="([^"]*)"`, 'g');
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** Parents come before their children. `undefined` if the file shows no machine, as when it is encrypted. */
export function snapshotsInSettings(xml: string): Snapshot[] | undefined {
  if (!xml.includes('<Machine ')) return undefined;
  return [...xml.matchAll(SNAPSHOT)].map(([, id = '', name = '']) => ({ id, name: unescapeXml(name) }));
}

function unescapeXml(text: string): string {
  return text.replace(/&(#?)(\w+);/g, (whole, isNumber: string, entity: string) =>
    isNumber ? String.fromCodePoint(Number(`0${entity}`)) : (ENTITIES[entity] ?? whole),
  );
}
