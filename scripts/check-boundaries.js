// A request goes one way: face → operation → temporal → workflow → activity → machine. This fails on any other import.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import ts from 'typescript';

const BASE = ['domain', 'host'];

/** For each folder: the folders that it may import, and a pattern for the packages that it may not. */
const RULES = {
  domain: { folders: [], banned: /^(node:|@temporalio|execa|ssh2)/ },
  host: { folders: ['domain'], banned: /^@temporalio/ },
  machines: { folders: BASE, banned: /^@temporalio/ },
  blackbox: { folders: BASE, banned: /^@temporalio/ },
  activities: { folders: [...BASE, 'machines', 'blackbox'], banned: /^@temporalio\/(client|worker|workflow)/ },
  workflows: { folders: ['domain'], typesOnly: ['activities'], banned: /^(?!@temporalio\/workflow$)/ },
  temporal: { folders: BASE, banned: /^@temporalio\/(worker|workflow|activity)/ },
  operations: {
    folders: [...BASE, 'temporal', 'blackbox', 'machines'],
    banned: /^(@temporalio|@modelcontextprotocol|commander)/,
  },
  workers: { folders: [...BASE, 'machines', 'blackbox', 'activities', 'temporal', 'operations', 'dashboard'] },
  library: { folders: [...BASE, 'operations'], banned: /^@temporalio/ },
  mcp: { folders: [...BASE, 'operations'], banned: /^@temporalio/ },
  dashboard: { folders: [...BASE, 'operations'], banned: /^@temporalio/ },
  demo: { folders: [...BASE, 'operations'], banned: /^@temporalio/ },
  cli: { folders: [...BASE, 'operations', 'blackbox', 'mcp', 'demo'], banned: /^@temporalio/ },
};

export function violations(root) {
  const files = Object.keys(RULES)
    .filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true }).map((name) => `${folder}/${name.replaceAll('\\', '/')}`),
    )
    .filter((file) => /\.tsx?$/.test(file));
  const imports = new Map(files.map((file) => [file, importsOf(root, file)]));
  return [
    ...files.flatMap((file) => imports.get(file).flatMap((found) => judge(file, found))),
    ...heavyInWorkflows(imports),
  ];
}

function judge(file, { target, isPackage, isType }) {
  const own = file.split('/')[0];
  const { folders, typesOnly = [], banned } = RULES[own];
  const folder = target.split('/')[0];
  const isAllowed = isPackage
    ? !banned?.test(target)
    : [own, ...folders, ...(isType ? typesOnly : [])].includes(folder);
  return isAllowed ? [] : [`${file} may not import ${target}`];
}

// Each running workflow evaluates every module of the bundle again, so a library reached through domain/ is costly.
function heavyInWorkflows(imports) {
  const reached = new Set([...imports.keys()].filter((file) => file.startsWith('workflows/')));
  const found = [];
  for (const file of reached) {
    for (const { target, isPackage } of (imports.get(file) ?? []).filter(({ isType }) => !isType)) {
      if (!isPackage) reached.add(target.replace(/\.js$/, '.ts'));
      else if (file.startsWith('domain/')) found.push(`${file} is loaded by workflows, so it may not import ${target}`);
    }
  }
  return found;
}

function importsOf(root, file) {
  const source = ts.createSourceFile(file, readFileSync(join(root, file), 'utf8'), ts.ScriptTarget.Latest);
  const found = [];
  const add = (specifier, isType) => {
    if (!specifier || !ts.isStringLiteral(specifier)) return;
    const isPackage = !specifier.text.startsWith('.');
    found.push({
      target: isPackage ? specifier.text : posix.join(posix.dirname(file), specifier.text),
      isPackage,
      isType,
    });
  };
  const visit = (node) => {
    if (ts.isImportDeclaration(node)) add(node.moduleSpecifier, node.importClause?.isTypeOnly === true);
    if (ts.isExportDeclaration(node)) add(node.moduleSpecifier, node.isTypeOnly);
    if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword)
      add(node.arguments[0], false);
    ts.forEachChild(node, visit);
  };
  visit(source);
  return found;
}

if (process.argv[1] === import.meta.filename) {
  const found = violations(join(import.meta.dirname, '..'));
  console.log(found.join('\n') || 'The import boundaries hold.');
  process.exitCode = found.length === 0 ? 0 : 1;
}
