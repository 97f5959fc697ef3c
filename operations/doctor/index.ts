import { z } from 'zod';
import { printable } from '../../domain/text/format.js';
import { defineOperation } from '../operation.js';
import type { Finding } from '../../domain/machine/finding.js';

export const doctor = defineOperation({
  name: 'doctor',
  toolset: 'jobs',
  effect: 'read',
  description: "Check the host, the engine, the settings and each machine's login. Every finding comes with its fix.",
  input: z.strictObject({}),
  handle: async (_, { session }) => {
    // Loaded late: they bring in every driver and shell, which no other operation needs.
    const [{ examineHost }, { examineProject }] = await Promise.all([import('./host.js'), import('./project.js')]);
    const findings: Finding[] = (await Promise.all([examineHost(session), examineProject(session)])).flat();
    return { ok: findings.every(({ level }) => level !== 'error'), findings };
  },
  format: ({ findings }) =>
    printable(
      findings
        .map(
          ({ level, name, detail, fix }) =>
            `${level.padEnd(7)} ${name}: ${detail}${fix ? `\n        fix: ${fix}` : ''}`,
        )
        .join('\n'),
    ),
  standing: ({ ok }) => (ok ? 'ok' : 'blocked'),
});
