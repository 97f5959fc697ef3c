// What the pilot's tests share: a project whose one machine is real OpenSSH on loopback, and the stand-in model.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { startModel } from '../model/server.js';
import { Project, until } from '../support/project.js';
import { startSshd } from '../support/sshd.js';

export function useCockpit() {
  const cockpit = {
    /** Rewrites the settings, which the next job then takes. */
    configure(pilot = {}, more = {}) {
      const { project, sshd, model } = cockpit;
      const settings = { machines: { box: { ssh: sshd.ssh } }, pilot: { base_url: model.url, ...pilot }, ...more };
      project.write('checkride.yaml', settings);
    },
    /** Starts a job on a goal that `decide` answers. */
    async start(goal, decide, more = {}) {
      const requests = cockpit.model.expect(goal, decide);
      const { job_id } = await cockpit.project.call('job_start', more.plan ? more : { goal, ...more });
      return { job_id, requests };
    },
    async fly(goal, decide, more) {
      const started = await cockpit.start(goal, decide, more);
      return { ...started, ...(await cockpit.project.settled(started.job_id)) };
    },
    control: (job_id, action, more) => cockpit.project.call('job_control', { job_id, action, ...more }),
    steer: (job_id, message) => cockpit.project.call('job_steer', { job_id, message }),
    has: (name) => existsSync(join(cockpit.sshd.home, name)),
    untilFile: (name) => until(`the file ${name}`, () => cockpit.has(name)),
    kill: async (part) => process.kill((await cockpit.project.up())[part], 'SIGKILL'),
  };
  beforeAll(async () => {
    [cockpit.sshd, cockpit.model] = await Promise.all([startSshd(), startModel()]);
    cockpit.project = new Project(undefined, { ANTHROPIC_API_KEY: cockpit.model.key });
    cockpit.configure();
    // The engine starts from a shell with no key, so every job proves that the caller's key reaches the worker.
    await cockpit.project.cli(['up'], { env: { ANTHROPIC_API_KEY: undefined } });
  });
  afterEach(async () => {
    cockpit.configure();
    await cancelLeftovers(cockpit.project);
    expect(cockpit.model.violations.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    await cockpit.project.dispose();
    cockpit.model.stop();
    await cockpit.sshd.stop();
  });
  return cockpit;
}

/** A job that one test left must not keep the machine from the next. */
export async function cancelLeftovers(project) {
  for (const { job_id, phase } of (await project.call('job_list', { limit: 3 })).jobs)
    if (phase !== 'finished') await project.call('job_control', { job_id, action: 'cancel' });
}

/** A command that counts its runs in `name`, and goes on until the file `name.go` exists. */
export const held = (name) => `echo run >> ${name}; echo begun; until [ -e ${name}.go ]; do sleep 0.1; done; echo over`;

/** A reply that the stand-in holds back until `release` is called. */
export function gate() {
  let release;
  const opened = new Promise((resolve) => (release = resolve));
  return { release, after: (reply) => () => opened.then(() => reply) };
}
