import type { Session } from './session.js';

const IDLE_MS = 5 * 60_000;

/** A session holds a connection to Temporal and what it has read, so it is kept for as long as it is used. */
export class SessionCache {
  private readonly sessions = new Map<string, { session: Session; idle: NodeJS.Timeout }>();

  get(key: string, create: () => Session): Session {
    const { session = create(), idle } = this.sessions.get(key) ?? {};
    const close = (): void => {
      this.sessions.delete(key);
      void session.engine.close();
    };
    this.sessions.set(key, { session, idle: idle?.refresh() ?? setTimeout(close, IDLE_MS).unref() });
    return session;
  }
}
