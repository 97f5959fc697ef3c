// The last part of the build: files that are worked out from the compiled source.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { outlineCommands } from '../dist/cli/program.js';
import { describeTools } from '../dist/mcp/catalogue.js';
import { writeSchemas } from '../dist/operations/init/schemas.js';
import { root } from './setup.js';

/** All that the library's types refer to. */
const PUBLIC = ['library/index', 'library/types', 'domain/errors'];

export async function writeDerivedFiles(dist) {
  writeFileSync(join(dist, 'mcp/catalogue.json'), JSON.stringify(describeTools()));
  await writeSchemas(join(dist, 'schemas'));
  writeFileSync(join(dist, 'cli/outline.json'), JSON.stringify(await outlineCommands()));
  for (const name of PUBLIC) {
    const fileName = join(root, `${name}.ts`);
    const { outputText, diagnostics } = ts.transpileDeclaration(readFileSync(fileName, 'utf8'), { fileName });
    if (diagnostics.length > 0)
      throw new Error(`${name}.ts: ${ts.flattenDiagnosticMessageText(diagnostics[0].messageText)}`);
    writeFileSync(join(dist, `${name}.d.ts`), outputText);
  }
}
