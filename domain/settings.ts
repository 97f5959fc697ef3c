// The schema of checkride.yaml.
import { z } from 'zod';
import { environment, exactlyOne, flag, identifier, label, oneOrMany, port, text } from './fields.js';
import { hostToolComplaint, hostToolMachineKeys, hostToolSettings, strayMembers } from './host-tools/settings.js';
import { webhookSchema } from './notify-settings.js';
import { LAYOUT_NAMES } from './screen/layouts.js';
import { equipmentFields, firmwareFields, forward, QEMU_DEFAULTS } from './vm/equipment.js';
import { ephemeral, ephemeralComplaint, goldenImage } from './vm/settings.js';
import { pilotSettings } from './pilot/schemas.js';

const ssh = z.strictObject({
  host: text.optional(),
  port: port.optional(),
  user: text,
  key: text.optional(),
  passphrase: text.optional(),
  password: z.string().optional(),
});

const winrm = z
  .strictObject({
    host: text.regex(/^[^\s/]+$/, 'is not a host name or address. Leave out http:// and /wsman.').optional(),
    port: port.optional(),
    user: text,
    password: z.string(),
    auth: z.enum(['ntlm', 'basic']).default('ntlm'),
    https: flag.optional(),
    ca: text.optional(),
    fingerprint: text
      .regex(
        /^([\da-f]{2}[: ]?){32}$/i,
        'is not a SHA-256, which has 64 hex digits. The "thumbprint" of Windows is a SHA-1: take the one that doctor prints.',
      )
      .optional(),
    allow_unencrypted: flag.optional(),
  })
  .superRefine((entry, context) => {
    const complain = (message: string): void => context.addIssue(message);
    if (entry.host?.split(':').length === 2) complain('has a port in its "host". Put it under "port".');
    if (entry.ca && entry.fingerprint) complain('has both ca and fingerprint. Keep one of them.');
    if (entry.https === false && (entry.ca ?? entry.fingerprint))
      complain('names a certificate, but "https" is off. Remove one of them.');
    if (entry.auth === 'basic' && !usesHttps(entry) && !entry.allow_unencrypted) {
      complain(
        'would send the password in clear. Use "auth: ntlm" or "https: true", or add "allow_unencrypted: true".',
      );
    }
  });

export const WINRM_PORTS = { http: 5985, https: 5986 };

export function usesHttps(entry: { https?: boolean; ca?: string; fingerprint?: string; port?: number }): boolean {
  return entry.https ?? ((entry.ca ?? entry.fingerprint) !== undefined || entry.port === WINRM_PORTS.https);
}

const qemu = z.strictObject({
  ...equipmentFields,
  ...firmwareFields,
  disk: text.optional(),
  memory: equipmentFields.memory.unwrap().default(QEMU_DEFAULTS.memory),
  cpus: equipmentFields.cpus.unwrap().default(QEMU_DEFAULTS.cpus),
  accel: z.enum(['auto', 'kvm', 'hvf', 'whpx', 'tcg']).default(QEMU_DEFAULTS.accel),
  audio: flag.optional(),
  network: z.enum(['nat', 'isolated']).default(QEMU_DEFAULTS.network),
  forwards: z.array(forward).default([]),
});

export const loginFields = {
  ssh: ssh.optional(),
  winrm: winrm.optional(),
  guestcontrol: z.strictObject({ user: text, password: z.string() }).optional(),
  os: z.enum(['linux', 'windows']).optional(),
  keyboard: z.enum(LAYOUT_NAMES).optional(),
};

const machine = z
  .strictObject({
    virtualbox: text.optional(),
    qemu: qemu.optional(),
    ...hostToolMachineKeys,
    ...loginFields,
    ephemeral: ephemeral.optional(),
    labels: oneOrMany(label).optional(),
    disposable: flag.optional(),
    protected: flag.optional(),
    agents: z.enum(['full', 'read', 'off']).default('full'),
  })
  .superRefine((entry, context) => {
    const complain = (message: string, ...path: string[]): void => context.addIssue({ code: 'custom', path, message });
    if (entry.virtualbox && entry.qemu) complain('has both virtualbox and qemu. Keep one of them.');
    const complaint = hostToolComplaint(entry) ?? ephemeralComplaint(entry);
    if (complaint) return complain(complaint);
    if (
      !entry.ephemeral &&
      !entry.virtualbox &&
      !entry.qemu &&
      !entry.vagrant &&
      !entry.podman &&
      !entry.ssh &&
      !entry.winrm
    )
      complain('needs a driver (virtualbox, qemu, vagrant, podman) or a shell (ssh, winrm).');
    if (entry.guestcontrol && (!entry.virtualbox || entry.ssh || entry.winrm))
      complain('needs "virtualbox" beside it, and no other shell.', 'guestcontrol');
    if (entry.ssh && entry.winrm) complain('has both ssh and winrm. Keep one of them.');
    if (entry.winrm && entry.os === 'linux') complain('has winrm, which only Windows has. Remove "os".');
    if (entry.disposable && entry.protected) complain('cannot be both disposable and protected. Keep one of them.');
    const shell = entry.winrm ?? (entry.qemu ? undefined : entry.ssh);
    if (
      shell &&
      !entry.opentofu &&
      !(entry.ephemeral && !entry.qemu) &&
      shell.host === undefined &&
      shell.port === undefined
    ) {
      // Port 22 or 5985 of 127.0.0.1 is the host itself.
      complain(
        'needs a "port" (the one forwarded to the guest) or a "host". A port on this host is never guessed.',
        entry.winrm ? 'winrm' : 'ssh',
      );
    }
  });

const secretSource = z
  .strictObject({ file: text.optional(), env: text.optional() })
  .superRefine(exactlyOne(['file', 'env']));

const hostCommand = z.preprocess(
  (value) => (Array.isArray(value) || typeof value === 'string' ? { command: value } : value),
  z.strictObject({ command: z.array(z.string()).min(1), cwd: text.optional(), env: environment.optional() }),
);

/** A key with nothing under it is an empty section. */
function section<Entry>(name: z.ZodString, entry: z.ZodType<Entry>): z.ZodType<Record<string, Entry>> {
  return z.preprocess((value) => value ?? {}, z.record(name, entry));
}

export const settingsSchema = z
  .strictObject({
    version: z.literal('1').optional(),
    project: identifier.optional(),
    agents: z.enum(['full', 'read', 'off']).default('full'),
    allowed_folders: z.preprocess((value) => [value ?? []].flat(), z.array(text)),
    machines: section(text.max(100), machine),
    secrets: section(identifier, secretSource),
    host_commands: section(identifier, hostCommand),
    images: section(text.max(100), goldenImage),
    ...hostToolSettings,
    notify: section(identifier, webhookSchema),
    pilot: z.preprocess((value) => value ?? {}, pilotSettings),
  })
  .superRefine(strayMembers);

export type Settings = z.infer<typeof settingsSchema>;
export type MachineEntry = z.infer<typeof machine>;
