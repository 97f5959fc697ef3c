import { describeCondition } from '../../screen/wording.js';
import { LOOKING, MAY_RUN, MINUTE, type TraitsOf } from '../trait-types.js';
import type { waitSchemas } from './schemas.js';

export const WAIT_TRAITS: TraitsOf<typeof waitSchemas> = {
  wait: {
    ...LOOKING,
    ...MAY_RUN,
    primary: 'for',
    needs: (wait) => (describeCondition(wait) ? 'driver' : wait.for === undefined ? 'shell' : undefined),
    timeout: (wait) => (wait.for === undefined ? 10 * MINUTE : undefined),
    detail: (wait) =>
      wait.for ?? (wait.run === undefined ? `for ${describeCondition(wait) ?? 'the shell'}` : `until ${wait.run}`),
    canBeLeft: true,
    part: ({ shell }) => (shell === undefined ? 'other' : 'brings up'),
    // Neither stillness nor a command that is run again and again can stall.
    awaitsGuest: ({ run, still }) => run === undefined && still === undefined,
    move: 'pause',
  },
  confirm: {
    ...LOOKING,
    primary: 'question',
    needs: undefined,
    detail: ({ question }) => question,
    shares: false,
    power: 'leaves it',
    part: 'prepares',
  },
};
