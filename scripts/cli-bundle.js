// Node takes longer to load a command's hundreds of small modules than the command takes to run. So the command line is
// also built as a few chunks, of which a command still loads only its own.
import { dirname, join, relative, sep } from 'node:path';
import { build } from 'vite';

const COMMON_JS = /^(@temporalio\/(client|common)|commander|fastest-levenshtein|yaml)$/;
const REQUIRED = '\0required:';

export async function bundleCli(dist) {
  const outDir = join(dist, 'cli-bundle');
  const fromBundle = (path) => JSON.stringify(relative(outDir, path).replaceAll(sep, '/'));
  await build({
    ...{ root: dist, configFile: false, envDir: false, logLevel: 'error' },
    ssr: { noExternal: ['zod'] },
    plugins: [
      {
        // Importing a CommonJS package has Node parse its files twice, and requiring it does not.
        name: 'require-commonjs',
        enforce: 'pre',
        resolveId: (id, importer) => (COMMON_JS.test(id) && !importer.startsWith(REQUIRED) ? REQUIRED + id : null),
        load: (id) => (id.startsWith(REQUIRED) ? `module.exports = require('${id.slice(REQUIRED.length)}');` : null),
      },
      {
        // Scripts, helpers and the engine's programs stay beside the module that names them.
        name: 'own-places',
        transform: (code, id) =>
          code
            .replaceAll('import.meta.url', `new URL(${fromBundle(id)}, import.meta.url).href`)
            .replaceAll('import.meta.dirname', `(import.meta.dirname + "/" + ${fromBundle(dirname(id))})`),
      },
    ],
    build: {
      ...{ outDir, ssr: join(dist, 'cli/main.js'), target: 'node20', reportCompressedSize: false },
      license: { fileName: 'licenses.md' },
      rolldownOptions: { output: { chunkFileNames: '[name]-[hash].js' } },
    },
  });
}
