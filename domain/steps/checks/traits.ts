import { describeCondition } from '../../screen/wording.js';
import { milliseconds } from '../../text/duration.js';
import { LOOKING, MAY_RUN, MINUTE, type Need, type TraitsOf } from '../trait-types.js';
import type { Check, CheckKind, CheckOf, checkSchemas } from './schemas.js';

interface CheckTraits<Of> {
  needs: Need | undefined;
  /** It may look at any machine of the job, whichever its step names. */
  reachesAny: boolean;
  /** What names a check that has no name. */
  subject(check: Of): string | undefined;
}

const KINDS: { [Kind in CheckKind]: CheckTraits<CheckOf<Kind>> } = {
  run: { needs: 'shell', reachesAny: false, subject: ({ run }) => run },
  http: { needs: undefined, reachesAny: true, subject: ({ http }) => http },
  screen: { needs: 'driver', reachesAny: false, subject: ({ screen }) => describeCondition(screen) },
};

export function checkKindOf(check: Check): CheckKind {
  return (Object.keys(KINDS) as CheckKind[]).find((kind) => check[kind] !== undefined) as CheckKind;
}

export const checkTraitsOf = (check: Check): CheckTraits<Check> => KINDS[checkKindOf(check)];

export const CHECK_TRAITS: TraitsOf<typeof checkSchemas> = {
  check: {
    ...LOOKING,
    ...MAY_RUN,
    primary: 'run',
    needs: (check) => checkTraitsOf(check).needs,
    timeout: ({ within = '0' }) => 10 * MINUTE + milliseconds(within),
    detail: (check) => check.name ?? checkTraitsOf(check).subject(check),
  },
};
