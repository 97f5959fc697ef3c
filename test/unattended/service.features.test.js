// systemctl and loginctl are stand-in scripts, and HOME is the test's own. systemd-analyze is the real one.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { identify, terminate } from '../../dist/host/primitives/processes.js';
import { ensureTemporalCli } from '../../dist/temporal/cli-program.js';
import { Project, until } from '../support/project.js';
import { killEngine } from './support.js';

// Like the real one, it runs the unit's ExecStart with an environment of its own.
const SYSTEMCTL = `#!/bin/sh
PATH=/usr/bin:/bin
cd "$HOME"
echo "$*" >> calls
[ -e no-bus ] && { echo 'Failed to connect to bus: No medium found' >&2; exit 1; }
case $2 in
  enable) touch enabled ;;
  disable) rm enabled; kill "$(cat pid)" ;;
  is-enabled) test -e enabled ;;
  restart)
    eval "set -- $(sed -n 's/^ExecStart=//p' ".config/systemd/user/$3" | sed 's/%%/%/g')"
    env -i HOME="$HOME" PATH=$PATH "$@" > log 2>&1 < /dev/null &
    echo $! > pid ;;
esac
`;
const LOGINCTL = '#!/bin/sh\n[ "$1" = show-user ] || exit 1\nread -r answer < "$HOME/linger"; echo "$answer"\n';
let project, user, units;

beforeAll(async () => {
  project = new Project({});
  user = join(project.folder, 'a user');
  units = join(user, '.config/systemd/user');
  for (const [name, script] of Object.entries({ systemctl: SYSTEMCTL, loginctl: LOGINCTL }))
    chmodSync(project.write(`bin/${name}`, script), 0o755);
  project.write('a user/linger', 'no\n');
  project.home = join(user, 'my 100% home');
  Object.assign(project.env, {
    ...{ HOME: user, XDG_CONFIG_HOME: join(user, '.config'), PATH: join(project.folder, 'bin') },
    ...{ CHECKRIDE_HOME: project.home, CHECKRIDE_TEMPORAL_CLI: await ensureTemporalCli(process.env, console.error) },
  });
});
afterAll(async () => {
  const service = existsSync(join(user, 'pid')) && identify(Number(readFileSync(join(user, 'pid'), 'utf8')));
  if (service && existsSync(join(user, 'enabled'))) await terminate(service, 0);
  await project.dispose();
});

test('with no service manager to talk to, it says so and leaves nothing', async () => {
  project.write('a user/no-bus', '');
  const { exitCode, error } = await project.json(['service', 'install']);
  expect([exitCode, error.message]).toEqual([3, expect.stringMatching(/daemon-reload.*No medium found.*service run/)]);
  expect(readdirSync(units)).toEqual([]);
  rmSync(join(user, 'no-bus'));
});

test('the unit passes systemd-analyze with a space in the path, and its command keeps the engine up', async () => {
  const { file, name, ...installed } = await project.json(['service', 'install']);
  expect(installed).toMatchObject({
    installed: true,
    starts: 'at_login',
    notes: [expect.stringContaining('enable-linger')],
  });
  expect(readFileSync(file, 'utf8')).toContain('a user/my 100%% home"');

  mkdirSync(join(user, 'runtime'), { mode: 0o700 });
  const env = { HOME: user, XDG_CONFIG_HOME: join(user, '.config'), XDG_RUNTIME_DIR: join(user, 'runtime') };
  const verify = async (path) => {
    const { exitCode, all } = await execa('systemd-analyze', ['--user', 'verify', path], {
      env,
      reject: false,
      all: true,
    });
    return [exitCode, all];
  };
  expect(await verify(file)).toEqual([0, '']);
  const unescaped = project.write('a user/unescaped.service', readFileSync(file, 'utf8').replace('%% home', '%z'));
  expect((await verify(unescaped))[0]).toBe(1);

  const isUp = async () => (await project.json(['service', 'status'])).engine === 'up';
  await until('the service to start the engine', isUp);
  await killEngine(await project.up());
  await until('the service to bring the engine back', isUp);
  project.write('a user/linger', 'yes\n');
  expect(await project.json(['service', 'status'])).toMatchObject({ starts: 'at_boot', notes: [] });

  expect(await project.json(['service', 'uninstall'])).toMatchObject({ was_installed: true });
  expect(readFileSync(join(user, 'calls'), 'utf8')).toContain(
    `--user disable --now ${name}.service\n--user daemon-reload`,
  );
  expect(await project.json(['service', 'status'])).toMatchObject({ installed: false, starts: null, engine: 'up' });
  expect(await project.json(['service', 'uninstall'])).toMatchObject({ was_installed: false, exitCode: 0 });
});
