// Where a home's evidence is replicated to. It is kept in the home, because the worker may have another shell's variables.
import { rmSync } from 'node:fs';
import { codeOf, messageOf } from '../../domain/errors.js';
import { readJson, replaceFile } from '../../host/primitives/files.js';
import type { Home } from '../../host/stores/home.js';
import { SecretStore } from '../../host/stores/secret-store.js';
import { FolderStore } from './folder-store.js';
import type { S3Login, S3Place } from './s3-store.js';
import type { ObjectStore } from './store.js';

export type Target = { name: string } & ({ folder: string } | { s3: S3Place });

// It tells a replica from the empty folder under a share that is not mounted, or from a bucket that was emptied.
const MARKER = 'checkride-replica.json';
const LOGIN = 'login';

const secretsOf = (home: Home): SecretStore => SecretStore.ofOwner(home, 'replica');

export function readTarget(home: Home): Target | undefined {
  return readJson<Target>(home.path('replica', 'target.json'));
}

export function readLogin(home: Home): S3Login | undefined {
  const stored = secretsOf(home).get(LOGIN);
  return stored === undefined ? undefined : (JSON.parse(stored) as S3Login);
}

export function writeTarget(home: Home, target: Target, login?: S3Login): void {
  if (login) secretsOf(home).set(LOGIN, JSON.stringify(login));
  else secretsOf(home).clear();
  // The time makes the worker see a change when only the login is new.
  replaceFile(home.path('replica', 'target.json'), JSON.stringify({ v: 1, ...target, set_at: Date.now() }));
}

export function forgetTarget(home: Home): void {
  rmSync(home.path('replica'), { recursive: true, force: true, maxRetries: 3 });
  secretsOf(home).clear();
}

/** The SDK is loaded only for a home that uses it. */
export async function openStore(target: Target, login?: S3Login): Promise<ObjectStore> {
  if ('folder' in target) return new FolderStore(target.folder);
  return new (await import('./s3-store.js')).S3Store(target.s3, login);
}

export async function isMarked(store: ObjectStore): Promise<boolean> {
  return (await store.get(MARKER, 4096)) !== undefined;
}

export function mark(store: ObjectStore): Promise<void> {
  return store.put(MARKER, Buffer.from(JSON.stringify({ v: 1 })));
}

/** A refused connection to a name with several addresses has a code and no message. */
export function causeOf(error: unknown): string {
  return (messageOf(error) || (codeOf(error) ?? 'no cause was given')).replace(/\.$/, '');
}
