// Not a cookie: a browser would send that to every other port on this host too.
const KEY = 'checkride.token';

/** A tab keeps the token that it was opened with, and a new tab gets the latest. */
export function token(): string {
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? '';
}

export function keepToken(value: string): void {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, value);
}

export async function takeTokenFromAddress(): Promise<void> {
  const query = new URLSearchParams(location.search);
  const ticket = query.get('ticket');
  if (location.search) history.replaceState(null, '', `/${location.hash}`);
  const given = ticket === null ? query.get('token') : await redeem(ticket).catch(() => undefined);
  if (given) keepToken(given);
}

async function redeem(ticket: string): Promise<string | undefined> {
  const response = await fetch(`/api/tickets/${encodeURIComponent(ticket)}`, { method: 'POST' });
  return ((await response.json()) as { token?: string }).token;
}
