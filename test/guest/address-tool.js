import { networkInterfaces } from 'node:os';
import { expect, test } from 'vitest';

/** Both test guests share this host's network. */
export function addressTool(call) {
  test("addresses are the guest's own, without loopback and link-local ones", async () => {
    const own = Object.values(networkInterfaces())
      .flat()
      .filter(({ internal, address }) => !internal && !/^(fe80:|169\.254\.)/.test(address));
    const { addresses } = await call('addresses');
    const found = addresses.map(({ address }) => address);
    expect(found).toEqual(expect.arrayContaining(own.map(({ address }) => address)));
    expect(found.filter((address) => /^(127\.|::1$|fe80:)/.test(address))).toEqual([]);
  });
}
