// What the missions' tests share: a project with two machines that are OpenSSH on loopback, and the stand-in model.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { startModel } from '../model/server.js';
import { cancelLeftovers } from '../pilot/cockpit.js';
import { Project, until } from '../support/project.js';
import { startSshd } from '../support/sshd.js';

export function useCrew() {
  const crew = {
    control: (job_id, action) => crew.project.call('job_control', { job_id, action }),
    has: (machine, name) => existsSync(join(crew[machine].home, name)),
    untilFile: (machine, name) => until(`${name} on ${machine}`, () => crew.has(machine, name)),
    untilStatus: (job, what, holds) =>
      until(what, () => crew.project.status(job).then((status) => holds(status) && status)),
    killWorker: async () => process.kill((await crew.project.up()).worker, 'SIGKILL'),
  };
  beforeAll(async () => {
    [crew.a, crew.b, crew.model] = await Promise.all([startSshd(), startSshd(), startModel()]);
    const machines = { a: { ssh: crew.a.ssh }, b: { ssh: crew.b.ssh } };
    crew.settings = { machines, secrets: { TOKEN: { env: 'TOKEN' } }, pilot: { base_url: crew.model.url } };
    crew.project = new Project(crew.settings, { ANTHROPIC_API_KEY: crew.model.key, TOKEN: 'only-the-caller-has-it' });
  });
  afterEach(async () => {
    await cancelLeftovers(crew.project);
    expect(crew.model.violations.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    await crew.project.dispose();
    crew.model.stop();
    await Promise.all([crew.a.stop(), crew.b.stop()]);
  });
  return crew;
}

/** A command that notes its process id in `name` each time it runs, and goes on until the file `name.go` exists. */
export const held = (name) => `echo $$ >> ${name}; until [ -e ${name}.go ]; do sleep 0.1; done`;
