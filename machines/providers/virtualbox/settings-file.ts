// VBoxManage prints snapshot names and descriptions unescaped, so that no parser can tell a real snapshot from the
// text of one. In the VM's settings file, which VirtualBox rewrites on every change, all text is escaped.
import { decode } from '../../../domain/text/encoding.js';
import type { SnapshotNode } from '../../../domain/machine/machine.js';
import type { SharedFolder } from '../../../domain/machine/equipment.js';
import { readIfPresent } from '../../../host/primitives/files.js';
import { pollUntil } from '../../../host/primitives/waiting.js';
import { elementsIn, parseXml, type Element } from '../../xml.js';
import type { VmInfo } from './output.js';

/** The element `Machine`. There is none if the file is missing or encrypted. */
type Settings = Element | undefined;

export async function settingsOf({ values }: VmInfo): Promise<Settings> {
  const file = values.get('CfgFile');
  // The file is absent for a moment whenever VirtualBox replaces it.
  const bytes = file === undefined ? undefined : await pollUntil(() => readIfPresent(file), { forMs: 500 });
  return bytes && parseSettings(decode(bytes));
}

export function parseSettings(xml: string): Settings {
  return elementsIn(parseXml(xml), 'Machine')[0];
}

/** Parents come before their children. */
export function snapshotsInSettings(machine: Settings): SnapshotNode[] | undefined {
  const current = idOf(machine, 'currentSnapshot');
  const nodes = elementsIn(machine, 'Snapshot').map((snapshot) => {
    const [id = '', parent = null] = [snapshot, ancestorsOf(snapshot, 'Snapshot')[0]].map((each) => idOf(each));
    return { id, name: snapshot.getAttribute('name') ?? '', parent, current: id === current };
  });
  return machine && nodes;
}

/** The id of the snapshot that the VM has not changed since, if there is one. */
export function unchangedSnapshotInSettings(machine: Settings): string | undefined {
  return machine?.getAttribute('currentStateModified') === 'false' ? idOf(machine, 'currentSnapshot') : undefined;
}

export function hasTpmInSettings(machine: Settings): boolean {
  return presentIn(machine, 'TrustedPlatformModule').some((tpm) => (tpm.getAttribute('type') ?? 'None') !== 'None');
}

export function sharedFoldersInSettings(machine: Settings): SharedFolder[] {
  return presentIn(machine, 'SharedFolder').map((folder) => ({
    name: folder.getAttribute('name') ?? '',
    path: folder.getAttribute('hostPath') ?? '',
    read_only: folder.getAttribute('writable') !== 'true',
  }));
}

/** A linked clone's disk is registered as a child of its source's, and only the clone has it attached. */
export function hasLinkedClonesInSettings(machine: Settings): boolean {
  const attached = elementsIn(machine, 'Image').map((image) => idOf(image));
  const isAttached = (disk: Element): boolean => attached.includes(idOf(disk));
  return elementsIn(machine, 'HardDisk').some(
    (disk) => !isAttached(disk) && ancestorsOf(disk, 'HardDisk').some(isAttached),
  );
}

/** Each snapshot has hardware of its own. */
function presentIn(machine: Settings, name: string): Element[] {
  return elementsIn(machine, name).filter((element) => ancestorsOf(element, 'Snapshot').length === 0);
}

function ancestorsOf({ parentElement: parent }: Element, name: string): Element[] {
  return parent ? [...(parent.localName === name ? [parent] : []), ...ancestorsOf(parent, name)] : [];
}

function idOf(element: Element | undefined, attribute = 'uuid'): string | undefined {
  return element?.getAttribute(attribute)?.slice(1, -1);
}
