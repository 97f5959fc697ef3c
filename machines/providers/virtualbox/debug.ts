import { statfsSync } from 'node:fs';
import { join } from 'node:path';
import { badInput, hostFault } from '../../../domain/errors.js';
import { formatBytes, plural } from '../../../domain/text/format.js';
import { withScratchFolder } from '../../../host/primitives/scratch.js';
import { readCore } from '../../debug/core-file.js';
import type { Debugger } from '../../debug/role.js';
import { LONG_CALL_MS, type VirtualBoxVm } from './vm.js';

const REGISTERS = `rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip rflags
  es cs ss ds fs gs cr0 cr2 cr3 cr4 dr0 dr1 dr2 dr3 dr6 dr7 efer`.split(/\s+/);
const MIB = 1024 * 1024;

export function virtualBoxDebugger(vm: VirtualBoxVm): Debugger {
  const { name, folder } = vm.context;
  const control = (args: string[], verb: string): Promise<string> => vm.change(['controlvm', vm.uuid, ...args], verb);
  return {
    async registers(cpu) {
      const count = Number((await vm.look()).values.get('cpus'));
      if (cpu >= count) throw badInput(`${name} has ${plural(count, 'processor')}, counted from 0.`);
      const args = ['debugvm', vm.uuid, 'getregisters', `--cpu=${cpu}`, ...REGISTERS];
      const lines = (await vm.run(args, 'read the registers of')).matchAll(/^(\w+) = (0x[\da-f]+)/gim);
      return Object.fromEntries([...lines].map(([, register = '', value = '']) => [register, value]));
    },
    // The API's readPhysicalMemory is declared but not implemented, so the range is cut from a dump of it all.
    memory: (address, bytes) =>
      withScratchFolder(async (scratch) => {
        const { values } = await vm.look();
        requireRoom(scratch, (Number(values.get('memory')) + Number(values.get('vram'))) * MIB);
        const core = join(scratch, 'core');
        await vm.run(['debugvm', vm.uuid, 'dumpvmcore', `--filename=${core}`], 'dump the memory of', {
          timeoutMs: LONG_CALL_MS,
        });
        const found = await readCore(core, address, bytes);
        if (found) return found;
        throw badInput(`${name} has no RAM or ROM at 0x${address.toString(16)}.`);
      }),
    network: (adapter) => ({
      async start(file) {
        if (((await vm.look()).values.get(`nic${adapter}`) ?? 'none') === 'none')
          throw badInput(`${name} has no network card ${adapter}.`);
        await control([`nictracefile${adapter}`, join(folder, file)], 'name the capture file of');
        await control([`nictrace${adapter}`, 'on'], 'capture the packets of');
      },
      // The setting is stored, so it must be cleared also on a VM that has stopped meanwhile.
      async stop() {
        const { state, values } = await vm.settled();
        if ((values.get(`nic${adapter}`) ?? 'none') === 'none') return;
        const verb = 'end the packet capture of';
        if (state === 'running' || state === 'paused') await control([`nictrace${adapter}`, 'off'], verb);
        else await vm.change(['modifyvm', vm.uuid, `--nictrace${adapter}`, 'off'], verb);
      },
    }),
    audio() {
      throw badInput(`${name} is a VirtualBox VM. Sound can be captured only on QEMU.`);
    },
  };
}

function requireRoom(folder: string, needed: number): void {
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize > needed) return;
  throw hostFault(
    `VirtualBox gives out memory only as a dump of ${formatBytes(needed)}, for which ${folder} has no room. ` +
      'Free some space there, or start the engine with TMPDIR on a larger disk.',
  );
}
