// A replica holds each file as parts that never change, and for each job a manifest that lists them.
import { z } from 'zod';
import { isInside } from '../paths.js';

export const PART_BYTES = 8 * 1024 * 1024;
export const MANIFEST_BYTES = 64 * 1024 * 1024;
export const MANIFESTS = 'manifests';

const partSchema = z.object({ sha256: z.string().regex(/^[\da-f]{64}$/), bytes: z.int().min(1).max(PART_BYTES) });
export const manifestSchema = z.object({
  v: z.literal(1),
  files: z.array(z.object({ path: z.string().refine(isInside), parts: z.array(partSchema) })),
});

export type Part = z.infer<typeof partSchema>;
export type Manifest = z.infer<typeof manifestSchema>;

export const manifestKey = (job: string): string => `${MANIFESTS}/${job}.json`;
export const partKey = (job: string, { sha256 }: Part): string => `parts/${job}/${sha256}`;
export const sizeOf = (parts: Part[]): number => parts.reduce((sum, { bytes }) => sum + bytes, 0);
