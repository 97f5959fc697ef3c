// Compiles the source into dist/ and bundles the workflows and the dashboard's page, so that nothing needs a bundler later.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import ts from 'typescript';
import { build } from 'vite';
import { root, sourceFiles } from './setup.js';

const dist = join(root, 'dist');
const web = join(root, 'dashboard', 'web');
const compilerOptions = { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.ES2022, verbatimModuleSyntax: true };

rmSync(dist, { recursive: true, force: true });
for (const file of sourceFiles()) if (!file.startsWith(web + sep)) emit(file);
await Promise.all([bundleWorkflows(), bundleDashboard()]);
await (await import('./derived.js')).writeDerivedFiles(dist);
await (await import('./cli-bundle.js')).bundleCli(dist);

// Types are checked by `npm run typecheck`; any other file (a guest script, a helper) ships as it is.
function emit(source) {
  const target = join(dist, source.slice(root.length));
  mkdirSync(dirname(target), { recursive: true });
  if (!source.endsWith('.ts')) return cpSync(source, target);
  const { outputText } = ts.transpileModule(readFileSync(source, 'utf8'), { compilerOptions, fileName: source });
  writeFileSync(target.replace(/\.ts$/, '.js'), outputText);
}

async function bundleWorkflows() {
  const { code } = await bundleWorkflowCode({
    workflowsPath: join(dist, 'workflows/index.js'),
    failureConverterPath: join(dist, 'temporal/failure-converter.js'),
    logger: new DefaultLogger('ERROR'),
  });
  // Each running workflow evaluates every module of the bundle again, so a library reached through domain/ is costly.
  const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const isBundled = (name) => !name.startsWith('@temporalio/') && code.includes(`/node_modules/${name}/`);
  const library = Object.keys(dependencies).find(isBundled);
  if (library) throw new Error(`The workflows load ${library}. Import only types from the file that needs it.`);
  writeFileSync(join(dist, 'workflow-bundle.js'), code);
}

async function bundleDashboard() {
  await build({
    ...{ root: web, configFile: false, envDir: false, logLevel: 'error' },
    // The shell's NODE_ENV must not decide which React is shipped.
    define: { 'process.env.NODE_ENV': '"production"' },
    oxc: { jsx: { development: false } },
    build: {
      outDir: join(dist, 'dashboard', 'web'),
      license: { fileName: 'licenses.md' },
      assetsInlineLimit: 0,
      reportCompressedSize: false,
    },
  });
}
