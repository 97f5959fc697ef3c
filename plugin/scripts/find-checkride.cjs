// An installed plugin is a copy of this folder, so the engine is wherever npm put it.
const { existsSync, realpathSync } = require('node:fs');
const { delimiter, dirname, join, resolve } = require('node:path');

const IN_MODULES = join('node_modules', 'checkride', 'bin', 'checkride.js');

/** The command's script: the project's own, the one on PATH, or that of the package around this plugin. */
module.exports = function findCheckride() {
  const above = (folder) => [folder, ...(dirname(folder) === folder ? [] : above(dirname(folder)))];
  const onPath = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return [
    ...above(resolve(process.env.CLAUDE_PROJECT_DIR ?? '.')).map((folder) => join(folder, IN_MODULES)),
    // On Windows npm puts a batch file on PATH, with the package beside it.
    ...onPath.flatMap((folder) => [join(folder, 'checkride'), join(folder, IN_MODULES)]),
    join(__dirname, '..', '..', 'bin', 'checkride.js'),
  ]
    .filter((file) => existsSync(file))
    .map((file) => realpathSync(file))
    .find((file) => file.endsWith('checkride.js') && existsSync(join(file, '..', '..', 'dist')));
};
