// Access tokens, a file each. Only a hash is kept; a token is 192 random bits, so a fast hash is enough.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { Access, Audience } from '../../domain/settings/access.js';
import { listIfPresent, readJson, replaceFile, sha256 } from '../primitives/files.js';
import type { Home } from './home.js';

export interface TokenRecord {
  v: 1;
  id: string;
  name: string;
  sha256: string;
  project: string;
  /** The project's settings file. */
  config: string;
  access: Access;
  /** The `agents` settings bind an agent's token, wherever it is used. */
  audience: Audience;
  created_at: string;
  expires_at?: string;
  revoked_at?: string;
}

const TOKEN = /^ckr_([\da-f]{12})_[\da-f]{48}$/;

export class TokenStore {
  constructor(private readonly home: Home) {}

  create(terms: Omit<TokenRecord, 'v' | 'id' | 'sha256' | 'created_at'>): { token: string; record: TokenRecord } {
    const id = randomBytes(6).toString('hex');
    const token = `ckr_${id}_${randomBytes(24).toString('hex')}`;
    const record: TokenRecord = { v: 1, id, ...terms, sha256: sha256(token), created_at: new Date().toISOString() };
    this.put(record);
    return { token, record };
  }

  /** The record of a token that was issued here, whether or not it still holds. */
  find(token: string): TokenRecord | undefined {
    const [, id] = TOKEN.exec(token) ?? [];
    const record = id === undefined ? undefined : this.get(id);
    return record && timingSafeEqual(Buffer.from(record.sha256), Buffer.from(sha256(token))) ? record : undefined;
  }

  get(id: string): TokenRecord | undefined {
    return readJson<TokenRecord>(this.fileOf(id));
  }

  /** Oldest first. */
  all(): TokenRecord[] {
    return listIfPresent(this.home.path('tokens'))
      .flatMap((file) => /^([\da-f]{12})\.json$/.exec(file)?.[1] ?? [])
      .flatMap((id) => this.get(id) ?? [])
      .sort((a, b) => a.created_at.localeCompare(b.created_at));
  }

  /** The record stays, so that the audit log's names keep their meaning. */
  revoke(record: TokenRecord): void {
    this.put({ revoked_at: new Date().toISOString(), ...record });
  }

  private put(record: TokenRecord): void {
    replaceFile(this.fileOf(record.id), JSON.stringify(record));
  }

  private fileOf(id: string): string {
    return this.home.path('tokens', `${id}.json`);
  }
}

export function stateOfToken({ revoked_at, expires_at }: TokenRecord): 'active' | 'revoked' | 'expired' {
  if (revoked_at !== undefined) return 'revoked';
  return expires_at !== undefined && Date.parse(expires_at) <= Date.now() ? 'expired' : 'active';
}
