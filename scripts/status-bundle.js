// Scripts poll `checkride status`, and finding its 150 modules takes Node.js longer than running them. So it has a bundle.
import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { build } from 'rolldown';
import { root } from './setup.js';

/** What only other commands load. */
const UNUSED = /\/(commands|mcp-command|audited)\.js$/;
const COMMON_JS = /^(@temporalio\/(client|common)|commander|fastest-levenshtein)$/;
const REQUIRED = '\0required:';

export async function bundleStatus(dist) {
  const dir = join(dist, 'status');
  const plugin = {
    name: 'status',
    resolveId(id, importer) {
      // Importing a CommonJS package has Node.js parse its files twice, and requiring it does not.
      if (COMMON_JS.test(id) && !importer.startsWith(REQUIRED)) return REQUIRED + id;
      if (UNUSED.test(id)) return { id: pathFrom(dir, join(dirname(importer), id)), external: true };
      return importer && !/^(\.|zod$)/.test(id) ? { id, external: true } : null;
    },
    load: (id) => (id.startsWith(REQUIRED) ? `module.exports = require('${id.slice(REQUIRED.length)}');` : null),
    // A module finds its neighbours from where it really lies.
    transform: (code, id) =>
      code.includes('import.meta.url')
        ? code.replaceAll('import.meta.url', `new URL(${JSON.stringify(pathFrom(dir, id))}, import.meta.url)`)
        : null,
  };
  const licence = readFileSync(join(root, 'node_modules/zod/LICENSE'), 'utf8');
  await build({
    ...{ input: join(dist, 'cli/main.js'), platform: 'node', plugins: [plugin], preserveEntrySignatures: 'strict' },
    output: { dir, banner: `/*! This bundle holds parts of zod.\n${licence}*/` },
  });
}

const pathFrom = (folder, file) => relative(folder, file).replaceAll('\\', '/');
