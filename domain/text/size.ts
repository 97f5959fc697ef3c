const SIZE = /^(\d{1,15}(?:\.\d{1,6})?) ?(?:([kmgt])(i?)b?|b)$/i;

/** Reads `500MB`, `1.5 GiB` or `2g`. A bare number has no unit, so only `0` is one. */
export function parseSize(text: string): number | undefined {
  if (text.trim() === '0') return 0;
  const [whole, amount, prefix = '', binary] = SIZE.exec(text.trim()) ?? [];
  const power = prefix === '' ? 0 : 'kmgt'.indexOf(prefix.toLowerCase()) + 1;
  return whole === undefined ? undefined : Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
}
