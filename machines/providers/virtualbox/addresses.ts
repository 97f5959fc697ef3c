import { isIP } from 'node:net';
import type { VirtualBoxVm } from './vm.js';

/** As the Guest Additions report them. The listing's form and words differ by version and language, its keys do not. */
export async function guestAddresses(vm: VirtualBoxVm): Promise<string[]> {
  const listing = await vm.run(['guestproperty', 'enumerate', vm.uuid], 'read the addresses of');
  const found = [...listing.matchAll(/\/VirtualBox\/GuestInfo\/Net\/\d+\/V[46]\/IP\b.*?([\da-f]*[.:][\da-f.:]{2,})/gi)];
  return found.map(([, address = '']) => address).filter((address) => isIP(address) !== 0);
}
