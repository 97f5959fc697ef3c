// What checkride.yaml says about Vagrant, podman, Packer, OpenTofu, CI and KVM. It is the only place that names host code.
import { z } from 'zod';
import { environment, flag, identifier, integer, text } from '../fields.js';
import { suggestion } from '../spelling.js';
import type { StackMember } from './specs.js';

export const containerName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,252}$/, 'is not the name or id of a container. podman_ps lists them.');

export const programName = z.string().regex(/^\w[\w.+-]{0,99}$/, 'is not the name of a program, such as git.');

// Vagrant reads a name between slashes as a pattern, and makes a folder of the name.
export const vagrantName = z.string().regex(/^\w[\w.-]{0,99}$/, 'is not a name of letters, digits, ".", "_" and "-".');

export const hostToolMachineKeys = {
  vagrant: z
    .strictObject({
      dir: text.default('.'),
      name: vagrantName.default('default'),
      provider: vagrantName.default('virtualbox'),
      env: environment.optional(),
      communicator: z.enum(['ssh', 'winrm']).optional(),
      auth: z.enum(['ntlm', 'basic']).default('ntlm'),
      fingerprint: text.regex(/^([\da-f]{2}[: ]?){32}$/i, 'is not a SHA-256, which has 64 hex digits.').optional(),
      allow_unencrypted: flag.optional(),
    })
    .optional(),
  podman: z
    .preprocess(
      (value) => (typeof value === 'string' ? { container: value } : value),
      z.strictObject({
        container: containerName,
        image: text.regex(/^[^-]/, 'is not the name of an image.').optional(),
        options: z.array(z.string()).optional(),
        command: z.array(z.string()).min(1).optional(),
      }),
    )
    .refine((entry) => entry.image !== undefined || !(entry.options ?? entry.command), {
      message: 'has "options" or "command", which need an "image" to make the container from.',
    })
    .optional(),
  opentofu: z.strictObject({ stack: identifier, output: identifier }).optional(),
};

/** Why a machine's entry makes no sense, as far as these keys go. */
export function hostToolComplaint(entry: Record<string, unknown>): string | undefined {
  const kind = (['vagrant', 'podman', 'opentofu'] as const).find((key) => entry[key]);
  if (!kind) return undefined;
  const rivals = ['vagrant', 'podman', 'opentofu', 'virtualbox', 'qemu', 'guestcontrol'];
  const rival = [...rivals, ...(kind === 'opentofu' ? [] : ['ssh', 'winrm'])].find((key) => key !== kind && entry[key]);
  if (rival) return `has both ${kind} and ${rival}. Keep one of them.`;
  const login = entry.ssh ?? entry.winrm;
  if (kind === 'opentofu' && !login) return 'needs "ssh" or "winrm" beside "opentofu", to say how to log in.';
  if (kind === 'opentofu' && 'host' in (login as object)) return 'takes its host from OpenTofu. Remove "host".';
  return kind === 'podman' && entry.os === 'windows' ? 'is a container, which cannot be Windows.' : undefined;
}

const hostCode = {
  vars: z.record(identifier, z.string()).default({}),
  var_files: z.array(text).default([]),
  inputs: z.array(identifier).default([]),
  env: environment.optional(),
  agents: z.enum(['full', 'off']).default('full'),
};

const build = z.preprocess(
  (value) => (typeof value === 'string' ? { template: value } : value),
  z.strictObject({ template: text, force: flag.optional(), ...hostCode }),
);

const stack = z
  .preprocess(
    (value) => (typeof value === 'string' ? { dir: value } : value),
    z.strictObject({ dir: text, disposable: flag.optional(), protected: flag.optional(), ...hostCode }),
  )
  .refine((entry) => !(entry.disposable && entry.protected), 'cannot be both disposable and protected.');

const service = {
  token: text.optional(),
  base_url: text
    .refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), 'must start with http:// or https://.')
    .optional(),
};

const ci = z.strictObject({
  machine: text.optional(),
  tools: z.array(programName).max(100).default([]),
  free_disk_gib: integer(0, 1_000_000).optional(),
  github: z
    .strictObject({ repository: text.regex(/^[\w.-]+\/[\w.-]+$/, 'must be OWNER/NAME.'), ...service })
    .optional(),
  gitlab: z.strictObject({ project: text, ...service }).optional(),
});

const orEmpty = (value: unknown): unknown => value ?? {};

export const hostToolSettings = {
  packer: z.preprocess(orEmpty, z.record(identifier, build)),
  opentofu: z.preprocess(orEmpty, z.record(identifier, stack)),
  ci: z.preprocess(orEmpty, ci),
  kvm: z.preprocess(orEmpty, z.strictObject({ allow_unload: flag.optional() })),
};

export type BuildEntry = z.infer<typeof build>;
export type StackEntry = z.infer<typeof stack>;
export type CiSettings = z.infer<typeof ci>;

/** A refinement of the settings: each machine's stack is one of theirs. */
export function strayMembers(
  settings: { machines: Record<string, { opentofu?: StackMember }>; opentofu: Record<string, StackEntry> },
  context: z.RefinementCtx,
): void {
  for (const [name, { opentofu }] of Object.entries(settings.machines)) {
    if (!opentofu || Object.hasOwn(settings.opentofu, opentofu.stack)) continue;
    const message = `is not under "opentofu". ${suggestion(opentofu.stack, Object.keys(settings.opentofu))}`.trim();
    context.addIssue({ code: 'custom', path: ['machines', name, 'opentofu', 'stack'], message });
  }
}
