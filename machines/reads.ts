import type { MachineReads } from '../domain/reads.js';
import type { MachinePool } from './pool.js';

export function createReads(pool: MachinePool): MachineReads {
  return {
    state: ({ machine, environment }) => pool.get(machine, environment).state(),
    report: async ({ machine, environment }) => {
      const found = pool.get(machine, environment);
      return { ...(await found.report()), epoch: found.epoch };
    },
  };
}
