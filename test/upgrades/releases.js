import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Every record is sealed with this, so that none has to come with a key. */
export const KEYRING = JSON.stringify({ v: 1, current: 'zeros', keys: { zeros: Buffer.alloc(32).toString('base64') } });
/** A folder for each release, with what `record.js` kept of it. */
export const RELEASES = join(import.meta.dirname, 'releases');
export const { version } = JSON.parse(readFileSync(join(import.meta.dirname, '../../package.json'), 'utf8'));
