// VBoxManage prints snapshot names and descriptions unescaped, so that no parser can tell a real snapshot from the
// text of one. In the VM's settings file, which VirtualBox rewrites on every change, all text is escaped.
import type { SharedFolder, Snapshot, SnapshotNode } from '../../../domain/machine.js';
import { readIfPresent } from '../../../host/files.js';
import { pollUntil } from '../../../host/waiting.js';
import { UUID, type VmInfo } from './output.js';

const SNAPSHOT = new RegExp(`<Snapshot uuid="\\{(${UUID})\\}" name="([^"]*)"|</Snapshot>`, 'g');
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** Empty if there is no such file. */
export async function settingsOf({ values }: VmInfo): Promise<string> {
  const file = values.get('CfgFile');
  // The file is absent for a moment whenever VirtualBox replaces it.
  return file === undefined ? '' : ((await pollUntil(() => readIfPresent(file), { forMs: 500 }))?.toString() ?? '');
}

/** Parents come before their children. `undefined` if the file shows no machine, as when it is encrypted. */
export function snapshotsInSettings(xml: string): Snapshot[] | undefined {
  return snapshotTreeInSettings(xml)?.map(({ id, name }) => ({ id, name }));
}

export function snapshotTreeInSettings(xml: string): SnapshotNode[] | undefined {
  if (!xml.includes('<Machine ')) return undefined;
  const [current, ancestors] = [currentSnapshotOf(xml), [] as string[]];
  const nodes: SnapshotNode[] = [];
  for (const [, id, name = ''] of xml.matchAll(SNAPSHOT)) {
    if (id === undefined) ancestors.pop();
    else {
      nodes.push({ id, name: unescapeXml(name), parent: ancestors.at(-1) ?? null, current: id === current });
      ancestors.push(id);
    }
  }
  return nodes;
}

/** The id of the snapshot that the VM has not changed since, if there is one. */
export function unchangedSnapshotInSettings(xml: string): string | undefined {
  return /<Machine [^<]*? currentStateModified="false"/.test(xml) ? currentSnapshotOf(xml) : undefined;
}

/** Without the snapshots, each of which has hardware of its own. */
export function presentIn(xml: string): string {
  return xml.replace(/<Snapshot [^]*<\/Snapshot>/, '');
}

export function sharedFoldersInSettings(xml: string): SharedFolder[] {
  return [...presentIn(xml).matchAll(/<SharedFolder name="([^"]*)" hostPath="([^"]*)" writable="(\w+)"/g)].map(
    ([, name = '', path = '', writable]) => ({
      name: unescapeXml(name),
      path: unescapeXml(path),
      read_only: writable !== 'true',
    }),
  );
}

/** A linked clone's disk is registered as a child of its source's, and only the clone has it attached. */
export function hasLinkedClonesInSettings(xml: string): boolean {
  const isAttached = (id: string): boolean => xml.includes(`<Image uuid="${id}"`);
  const ancestors: string[] = [];
  for (const [tag, id] of xml.matchAll(/<HardDisk uuid="([^"]*)"[^<]*|<\/HardDisk>/g)) {
    if (id === undefined) ancestors.pop();
    else if (!isAttached(id) && ancestors.some(isAttached)) return true;
    else if (!tag.trimEnd().endsWith('/>')) ancestors.push(id);
  }
  return false;
}

function currentSnapshotOf(xml: string): string | undefined {
  return new RegExp(`<Machine [^<]*? currentSnapshot="\\{(${UUID})\\}"`).exec(xml)?.[1];
}

function unescapeXml(text: string): string {
  return text.replace(/&(#?)(\w+);/g, (whole, isNumber: string, entity: string) =>
    isNumber ? String.fromCodePoint(Number(`0${entity}`)) : (ENTITIES[entity] ?? whole),
  );
}
