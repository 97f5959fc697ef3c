// What checkride.yaml says about ephemeral machines and golden images.
import { z } from 'zod';
import { exactlyOne, flag, text } from '../fields.js';

const cloning = z.strictObject({ from: text.optional(), snapshot: text.optional(), keep_on_failure: flag.optional() });

/** `true` is the same as no keys. */
export const ephemeral = z.preprocess((value) => {
  const { success, data } = flag.safeParse(value);
  return success ? (data ? {} : undefined) : value;
}, cloning.optional());

export function ephemeralComplaint(entry: {
  ephemeral?: z.infer<typeof cloning>;
  virtualbox?: string;
  qemu?: { disk?: string };
  protected?: boolean;
}): string | undefined {
  if (!entry.ephemeral) return undefined;
  const sources = [entry.ephemeral.from, entry.virtualbox, entry.qemu?.disk].filter((source) => source !== undefined);
  if (sources.length !== 1 || ['vagrant', 'podman', 'opentofu'].some((key) => key in entry))
    return 'is ephemeral, so it needs one thing to be cloned from: "virtualbox", "qemu.disk" or "ephemeral.from".';
  return entry.protected ? 'cannot be both ephemeral and protected. Protect its source instead.' : undefined;
}

const address = text
  .refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), 'must start with http:// or https://.')
  .refine((value) => !/^[^/]*\/\/[^/]*@/.test(value), 'holds a login, which would go on the record. Remove it.');

export const goldenImage = z
  .strictObject({
    url: address.optional(),
    file: text.optional(),
    sha256: z.string().regex(/^[\da-f]{64}$/i, 'is not a SHA-256, which has 64 hex digits.'),
    format: z.enum(['disk', 'ova', 'iso']).optional(),
    description: text.max(500).optional(),
  })
  .superRefine(exactlyOne(['url', 'file']));
