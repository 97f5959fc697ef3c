import { CheckrideError } from './errors.js';

export const ACCESS_LEVELS = ['read', 'write'] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

/** What a token lets its bearer do. A caller with no grant is the host's own user, who owns the home. */
export interface Grant {
  /** The id of the token, which is no secret. */
  token: string;
  project: string;
  access: Access;
}

/** A face that speaks HTTP answers `unauthenticated` with 401, and `forbidden` with 403. */
export class AccessDenied extends CheckrideError {
  constructor(
    readonly reason: 'unauthenticated' | 'forbidden',
    message: string,
  ) {
    super('input', message);
  }
}
