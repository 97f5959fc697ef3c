// Loaded on first use, so that commands which never see a picture do not pay for it.
export async function imaging(): Promise<typeof import('sharp').default> {
  const { default: sharp } = await import('sharp');
  sharp.cache(false);
  return sharp;
}
