// What checkride.yaml says about Packer, OpenTofu, CI and KVM. Only the settings name code that runs on the host.
import { z } from 'zod';
import type { StackMember } from '../providers/specs.js';
import { environment, flag, identifier, integer, text } from '../schema/fields.js';
import { suggestion } from '../text/spelling.js';

export const containerName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,252}$/, 'is not the name or id of a container. podman_ps lists them.');

export const programName = z.string().regex(/^\w[\w.+-]{0,99}$/, 'is not the name of a program, such as git.');

// Vagrant reads a name between slashes as a pattern, and makes a folder of the name.
export const vagrantName = z.string().regex(/^\w[\w.-]{0,99}$/, 'is not a name of letters, digits, ".", "_" and "-".');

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

export const hostProgramSettings = {
  packer: z.preprocess(orEmpty, z.record(identifier, build)),
  opentofu: z.preprocess(orEmpty, z.record(identifier, stack)),
  ci: z.preprocess(orEmpty, ci),
  kvm: z.preprocess(orEmpty, z.strictObject({ allow_unload: flag.optional() })),
};

export type BuildEntry = z.infer<typeof build>;
export type StackEntry = z.infer<typeof stack>;
export type CiSettings = z.infer<typeof ci>;

export interface HostProgramEntries {
  machines: Record<string, { opentofu?: StackMember; vagrant?: { dir: string } }>;
  packer: Record<string, BuildEntry>;
  opentofu: Record<string, StackEntry>;
}

/** A refinement of the settings: each machine's stack is one of theirs. */
export function strayMembers(settings: HostProgramEntries, context: z.RefinementCtx): void {
  for (const [name, { opentofu }] of Object.entries(settings.machines)) {
    if (!opentofu || Object.hasOwn(settings.opentofu, opentofu.stack)) continue;
    const message = `is not under "opentofu". ${suggestion(opentofu.stack, Object.keys(settings.opentofu))}`.trim();
    context.addIssue({ code: 'custom', path: ['machines', name, 'opentofu', 'stack'], message });
  }
}

/** The files and folders of the settings that run as code on the host, as written. */
export function hostCodeIn({ machines, packer, opentofu }: HostProgramEntries): string[] {
  return [
    ...Object.values(machines).flatMap(({ vagrant }) => (vagrant ? [`${vagrant.dir}/Vagrantfile`] : [])),
    ...Object.values(packer).map(({ template }) => template),
    ...Object.values(opentofu).map(({ dir }) => dir),
  ];
}

/** The programs that its builds and stacks need. */
export function programsFor({ packer, opentofu }: HostProgramEntries): string[] {
  return Object.entries({ packer, tofu: opentofu }).flatMap(([name, entries]) =>
    Object.keys(entries).length > 0 ? name : [],
  );
}
