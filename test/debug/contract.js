// What the debug tools must do on both hypervisors. `screen()` is a running guest, and `hold` pauses or resumes it.
import { execa } from 'execa';
import { expect, it } from 'vitest';

const RESET_VECTOR = '0xffff0';
const FAR_JUMP = 'ea';
const PAGING = 1n << 31n;

export const debugTool = (screen, name, args) =>
  screen.project.json(['call', name, JSON.stringify({ vm_name: 'vm', ...args })]);

export function debugsAGuest(screen, hold) {
  const tool = (name, args) => debugTool(screen(), name, args);

  it.each(['paused', 'running'])(
    'reads registers and memory of a guest that is %s, and leaves it so',
    async (state) => {
      await hold(state === 'paused');
      expect(BigInt((await tool('debug_registers')).registers.cr0) & PAGING).toBe(PAGING);
      const { hex } = await tool('debug_memory', { address: RESET_VECTOR, bytes: 16 });
      expect(Buffer.from(hex, 'hex').toString('latin1', 5, 13)).toBe('06/23/99');
      expect(hex.slice(0, 2)).toBe(FAR_JUMP);
      expect(await screen().call('vm_info')).toMatchObject({ state });
    },
  );

  it('refuses a processor, an address and a size that the machine does not have', async () => {
    const refusal = async (name, args) => (await tool(name, args)).error.message;
    expect(await refusal('debug_registers', { cpu: 3 })).toContain('has 1 processor');
    expect(await refusal('debug_memory', { address: '0x4000000000' })).toContain('has no RAM or ROM at 0x4000000000');
    expect(await refusal('debug_memory', { address: 0, bytes: 4097 })).toContain('4096');
  });
}

/** How many packets tcpdump reads from a capture. */
export async function countPackets(path, filter = '') {
  const { stdout } = await execa('tcpdump', ['-nq', '-r', '-', filter], { inputFile: path });
  return stdout.split('\n').filter(Boolean).length;
}
