/** A value that holds a secret is stored sealed, with its masked form for showing. */
export type SavedValue = string | { shown: string; key: string; sealed: string };

export type SavedValues = Record<string, SavedValue>;

export function shownValues(saved: SavedValues): Record<string, string> {
  return Object.fromEntries(
    Object.entries(saved).map(([name, value]) => [name, typeof value === 'string' ? value : value.shown]),
  );
}
