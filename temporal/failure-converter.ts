import { DefaultFailureConverter } from '@temporalio/common';

/** Moves a failure's message and stack into a payload, so that the codec seals them too. */
export const failureConverter = new DefaultFailureConverter({ encodeCommonAttributes: true });
