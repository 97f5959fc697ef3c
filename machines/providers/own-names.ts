/** VMs that Checkride keeps for itself are told by their names, and are listed to nobody. */
export const OWN_PREFIX = { trash: 'checkride-trash-', draft: 'checkride-draft-', clone: 'checkride-clone-' };

export function isOwnName(name: string): boolean {
  return Object.values(OWN_PREFIX).some((prefix) => name.startsWith(prefix));
}
