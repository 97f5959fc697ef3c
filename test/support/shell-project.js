import { afterAll, beforeAll } from 'vitest';
import { identify } from '../../dist/host/primitives/processes.js';
import { Project } from './project.js';
import { startSshd } from './sshd.js';

/**
 * For a test file: a project whose machine `box` is OpenSSH on loopback. `project` and `sshd` are there once the tests
 * run. `more(sshd)` adds settings.
 */
export function useShellProject(more = () => ({}), variables = {}) {
  const fixture = {};
  beforeAll(async () => {
    const sshd = await startSshd();
    const settings = await more(sshd);
    const project = new Project({ ...settings, machines: { box: { ssh: sshd.ssh }, ...settings.machines } }, variables);
    Object.assign(fixture, { sshd, project });
  });
  afterAll(async () => {
    await fixture.project.dispose();
    await fixture.sshd.stop();
  });
  return fixture;
}

/** A command that prints `waiting`, and ends once the test writes the file `name` in the guest's home. */
export const gate = (name) => `echo waiting; until [ -e ${name} ] || [ ! -d "$PWD" ]; do sleep 0.05; done`;

export function isRunning(pid) {
  return identify(Number(pid)) !== undefined;
}
