import { afterAll, beforeAll } from 'vitest';
import { Project } from '../support/project.js';
import { LOGIN, startWindowsHost } from '../windows-host/index.js';

export const LICENCE = "canary-7Q’4' $(exit 9)";

/** A project whose machine `win` is the stand-in for Windows. Its fields are set once the tests begin. */
export function windowsProject() {
  const fixture = {
    /** The arguments of each run of a package that the stand-in for msiexec was given. */
    installs: (name) => fixture.host.lines(`C/${name}.runs`).map((line) => JSON.parse(line)),
    reboots: () => fixture.host.lines('events').filter((event) => event === 'boot').length,
  };
  beforeAll(async () => {
    fixture.host = await startWindowsHost();
    const settings = {
      machines: { win: { winrm: { port: fixture.host.port, user: LOGIN.user, password: '{{secrets.WIN}}' } } },
      secrets: { WIN: { env: 'WIN_PASSWORD' }, LICENCE: { env: 'LICENCE_KEY' } },
    };
    fixture.project = new Project(settings, { WIN_PASSWORD: LOGIN.password, LICENCE_KEY: LICENCE });
  });
  afterAll(async () => {
    await fixture.project.dispose();
    await fixture.host.stop();
  });
  return fixture;
}
