// A zod schema as JSON Schema for an editor, which sees a file as YAML types it and not as the engine reads it.
import { z } from 'zod';
import { isMapping } from './document.js';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** The type that the engine wants, without the other spellings that it takes. */
export function plainSchemaOf(schema: z.ZodType): JsonSchema {
  return convert(schema, () => undefined);
}

export function writtenSchemaOf(schema: z.ZodType): JsonSchema {
  return convert(schema, (source, json) => {
    // The engine reads every scalar as the text that was typed, so `equals: 1.10` and `version: 1` are right.
    if (json.type === 'string' && json.const === '1') replace(json, { enum: ['1', 1] });
    else if (json.type === 'string' && !json.enum && !json.const)
      Object.assign(json, { type: ['string', 'number', 'boolean'] });
    const others = source instanceof z.ZodPipe && source.in instanceof z.ZodTransform && spellingsOf(source.in, json);
    if (!others || others.length === 0) return;
    const { description, default: fallback, ...main } = json;
    replace(json, { description, default: fallback, anyOf: [main, ...others] });
  });
}

function convert(schema: z.ZodType, adjust: (source: unknown, json: JsonSchema) => void): JsonSchema {
  const { $schema, ...json } = z.toJSONSchema(schema, {
    ...({ io: 'input', target: 'draft-7', unrepresentable: 'any' } as const),
    override: ({ zodSchema, jsonSchema }) => {
      delete jsonSchema.outline;
      // zod takes any field with short forms for a required one, also where nothing at all is one of those forms.
      if (zodSchema instanceof z.ZodObject)
        jsonSchema.required &&= jsonSchema.required.filter(
          (field) => !z.safeParse(zodSchema.shape[field] as z.ZodType, undefined).success,
        );
      adjust(zodSchema, jsonSchema);
    },
  });
  return json;
}

const SCALAR: JsonSchema = { anyOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }] };
const SAMPLES: [unknown, JsonSchema][] = [
  [null, { type: 'null' }],
  [['1', '1', '1', '1'], { type: 'array' }],
  ['word', SCALAR],
  ['true', SCALAR],
];

/** Finds out which short forms a field takes, by trying one of each on the function that expands them. */
function spellingsOf(expansion: z.ZodTransform, { type, items }: JsonSchema): JsonSchema[] {
  if (type === 'integer' || type === 'number') return [{ type: 'string', pattern: '^\\s*[-$.]?\\d' }];
  if (type === 'boolean')
    return [{ type: 'string', pattern: '^([Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|true|false)$' }];
  if (type === 'array') return [...(isMapping(items) ? [items] : []), { type: 'null' }];
  const isExpanded = (sample: unknown): boolean => {
    const expanded: unknown = expansion.parse(sample);
    return expanded !== sample && (type === 'object' ? isMapping(expanded) : typeof expanded === 'string');
  };
  return [...new Set(SAMPLES.flatMap(([sample, form]) => (isExpanded(sample) ? [form] : [])))];
}

function replace(json: JsonSchema, content: JsonSchema): void {
  for (const key of Object.keys(json)) delete json[key];
  Object.assign(json, content);
}
