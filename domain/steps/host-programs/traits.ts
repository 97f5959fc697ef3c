import { MINUTE, ON_HOST, type TraitsOf } from '../trait-types.js';
import type { hostProgramSchemas } from './schemas.js';

const PROVIDING = {
  ...ON_HOST,
  primary: 'command',
  destroys: ({ command }: { command: string }) => command === 'destroy',
  makes: ({ command }: { command: string }) => command === 'up' || command === 'apply',
  builds: true,
  setsState: true,
  blames: 'environment',
} as const;
const CONFINED = { ...ON_HOST, outdates: 'its machine', writesHostFiles: false } as const;

export const HOST_PROGRAM_TRAITS: TraitsOf<typeof hostProgramSchemas> = {
  vagrant: {
    ...PROVIDING,
    needs: 'machine',
    detail: (action) => `${action.command} ${action.with?.join(', ') ?? ''}`,
    boots: ({ command }) => command === 'up' || command === 'reload',
    part: ({ command }) => (command === 'up' ? 'brings up' : 'other'),
  },
  vagrantfile: {
    ...CONFINED,
    isInternal: true,
    detail: ({ content, dir }) => `${content === undefined ? 'read' : 'written'} in ${dir}`,
  },
  packer: { ...CONFINED, primary: 'build', detail: ({ build }) => build, builds: true, writesHostFiles: true },
  opentofu: { ...PROVIDING, detail: ({ command, stack }) => `${command} ${stack}` },
  kvm: { ...CONFINED, primary: 'command', timeout: MINUTE, detail: ({ command }) => command },
};
