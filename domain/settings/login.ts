// How an entry or a `create` step says to log in to a machine.
import { z } from 'zod';
import { flag, port, text } from '../schema/fields.js';
import { LAYOUT_NAMES } from '../screen/layouts.js';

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

export const loginFields = {
  ssh: ssh.optional(),
  winrm: winrm.optional(),
  guestcontrol: z.strictObject({ user: text, password: z.string() }).optional(),
  os: z.enum(['linux', 'windows']).optional(),
  keyboard: z.enum(LAYOUT_NAMES).optional(),
};

/** The port that the service listens on inside the guest. */
export function servicePort(entry: z.infer<typeof winrm>): number {
  return usesHttps(entry) ? WINRM_PORTS.https : WINRM_PORTS.http;
}

export type LoginEntry = z.infer<z.ZodObject<typeof loginFields>> & { ephemeral?: object };
