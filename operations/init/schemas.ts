import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { writtenSchemaOf } from '../../domain/schema/as-written.js';
import { text } from '../../domain/schema/fields.js';
import { resolvePath } from '../../host/primitives/local-file.js';
import { writeOut } from '../evidence/out-file.js';
import { defineOperation } from '../operation.js';
import { settingsSchema } from '../settings.js';
import { SCHEMA_FOLDER } from './texts.js';

export const schemaWrite = defineOperation({
  name: 'schema',
  effect: 'act',
  description: 'Write the JSON Schemas of plans and settings, from which an editor completes and checks them.',
  input: z.strictObject({ out: text.default(SCHEMA_FOLDER) }),
  handle: async ({ out }, { session }) => ({ files: await writeSchemas(resolvePath(out, session.cwd)) }),
  format: ({ files }) => `Wrote ${files.join(' and ')}.`,
});

export async function writeSchemas(folder: string): Promise<string[]> {
  const { DRAFT, planJsonSchema } = await import('../../domain/plan/json-schema.js');
  const settings = { $schema: DRAFT, title: 'Checkride settings', ...writtenSchemaOf(settingsSchema) };
  const files: string[] = [];
  for (const [name, schema] of Object.entries({ plan: planJsonSchema(), settings })) {
    const file = join(folder, `${name}.schema.json`);
    await writeOut(file, (temporary) => writeFileSync(temporary, `${JSON.stringify(schema)}\n`));
    files.push(file);
  }
  return files;
}
