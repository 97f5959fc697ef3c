import { CheckrideError } from '../../domain/errors.js';

/** The machine's entry is right, but the tool that makes it has not yet said how to reach it. */
export class NoLoginYet extends CheckrideError {
  constructor(message: string) {
    super('machine', message);
  }
}
