// Compiles the source into dist/ and bundles the workflows, so that a worker starts without a bundler.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import ts from 'typescript';
import { root, sourceFiles } from './setup.js';

const dist = join(root, 'dist');
const compilerOptions = { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.ES2022, verbatimModuleSyntax: true };

rmSync(dist, { recursive: true, force: true });
for (const file of sourceFiles()) emit(file);
await bundleWorkflows();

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
  writeFileSync(join(dist, 'workflow-bundle.js'), code);
}
