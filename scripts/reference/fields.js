// JSON Schema as Markdown.

const cell = (text = '') => text.replaceAll('|', '\\|').replaceAll('<', '&lt;').replaceAll('\n', ' ');
export const code = (text) => `\`${text}\``;

export function table(headings, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  const escaped = (text = '') => (text.startsWith('`') ? text.replaceAll('|', '\\|') : cell(text));
  return [line(headings), `|${'---|'.repeat(headings.length)}`, ...rows.map((row) => line(row.map(escaped)))].join(
    '\n',
  );
}

/** `depth` is how many levels of inner keys get rows of their own. */
export function fieldTable(schema, { depth = 0, without = [] } = {}) {
  const rows = rowsOf(schema, '', depth).filter(([name]) => !without.map(code).includes(name));
  return rows.length === 0 ? 'It has no fields.' : table(['Field', 'Type', 'Notes'], rows);
}

function rowsOf({ properties = {}, required = [] }, prefix, depth) {
  return Object.entries(properties).flatMap(([name, field]) => {
    const isPlain = field.default !== undefined && typeof field.default !== 'object';
    const notes = [
      required.includes(name) && !isPlain && (prefix || depth === 0) && 'Required.',
      field.description?.replace(/(?<!\.)$/, '.'),
      isPlain && `By default ${code(field.default)}.`,
    ];
    const entry = field.additionalProperties?.properties && field.additionalProperties;
    const inner = depth > 0 ? rowsOf(entry || field, `${prefix}${name}.${entry ? 'NAME.' : ''}`, depth - 1) : [];
    return [
      [code(prefix + name), inner.length > 0 ? 'mapping' : typeOf(field), notes.filter(Boolean).join(' ')],
      ...inner,
    ];
  });
}

function typeOf(field) {
  if (field.enum ?? field.const) return (field.enum ?? [field.const]).map(code).join(', ');
  if (field.anyOf) return [...new Set(field.anyOf.map(typeOf))].join(' or ');
  if (field.type === 'array') return field.items?.type ? `list of ${typeOf(field.items)}` : 'list';
  if (field.properties) return code(`{ ${Object.keys(field.properties).join(', ')} }`);
  if (field.type === 'integer' && field.maximum < 2 ** 31 - 1) return `${field.minimum} to ${field.maximum}`;
  return { object: 'mapping', string: 'text', boolean: 'flag', null: 'nothing' }[field.type] ?? field.type ?? 'any';
}
