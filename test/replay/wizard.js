// The graphical installer as the replay's tests and benchmark fly it: a plan, variants of the product, and a stand-in
// pilot who finds its way by the screenshots that it is sent and makes a few false moves.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, computer, finish, run } from '../model/server.js';
import { readScreenshot } from '../model/sight.js';
import { WIZARD_GOAL, WIZARD_PLAN } from '../pilot/goals.js';

const original = readFileSync(join(import.meta.dirname, '../../demo/project/acme-setup.tcl'), 'utf8');

const BUILDS = {
  original,
  moved: original.replace('-relx 0.5 -rely 0.5', '-relx 0.37 -rely 0.66'),
  renamed: original.replace('{Cancel exit Next accept Back welcome}', '{Cancel exit Continue accept Back welcome}'),
  broken: original.replace('puts $file "$name=$::choice($name)"', 'puts $file "$name="'),
};

/** Leaves the snapshot from which each run begins: an empty desktop. */
export const STAGE = {
  machine: 'practice',
  steps: [
    'start',
    { run: 'sudo desktop sleep 100000', background: true },
    { wait: { run: "echo 'pack [label .a -text Acme]; update; exit' >probe.tcl; DISPLAY=:0 wish probe.tcl" } },
    { snapshot: 'clean' },
  ],
};

export const EXPLORE = {
  name: 'install-acme',
  machine: 'practice',
  vars: { setup: './builds/original.tcl' },
  steps: [
    { restore: 'clean' },
    { upload: { from: '{{vars.setup}}', to: 'acme-setup.tcl' } },
    { run: 'sudo env DISPLAY=:0 wish acme-setup.tcl', background: true },
    { wait: { text: 'Acme Setup' } },
    { pilot: WIZARD_GOAL },
  ],
  checks: WIZARD_PLAN.checks,
};

export function writeBuilds(project) {
  for (const [name, source] of Object.entries(BUILDS)) project.write(`builds/${name}.tcl`, source);
}

export function explorer() {
  const visited = new Set();
  const firstTime = (place) => !visited.has(place) && visited.add(place);
  return async ({ images }) => {
    if (firstTime('shell'))
      return [call('declare', { intent: 'See whether Acme is installed' }), run('acme --version')];
    if (images.length === 0) return [computer('screenshot')];
    const { text, find } = await readScreenshot(images.at(-1));
    const clickAt = (coordinate) => computer('left_click', { coordinate });
    const click = (word) => clickAt(find(word));
    const type = (typed) => computer('type', { text: typed });
    const pages = {
      'wizard installs': () =>
        firstTime('desktop') ? ['Focus the window', clickAt([250, 370])] : ['Leave the welcome page', click('Next')],
      'for practice': () =>
        firstTime('back')
          ? ['Read the welcome page again', click('Back')]
          : ['Accept the licence', click('terms'), click('Next')],
      receipt: () => ['Enter the product key', type('{{secrets.LICENCE}}'), computer('key', { text: 'Return' })],
      'first project': () => {
        const [x, y] = find('Professional');
        // The pointer lies on that button's label.
        const install = [(find('Back')[0] + find('Cancel')[0]) / 2, find('Back')[1]];
        const choices = [type('Demo'), clickAt([x - 52, y]), clickAt(install)];
        return ['Choose the project and the edition, and install', ...choices, computer('wait', { duration: 1 })];
      },
      successfully: () => ['Close the wizard', call('click_text', { text: 'Finish' })],
    };
    if (text.includes('Project: Demo')) return [finish('The welcome page shows the project.')];
    const page = Object.keys(pages).find((words) => text.includes(words));
    if (!page) return [computer('wait', { duration: 0.5 }), computer('screenshot')];
    const [intent, ...calls] = pages[page]();
    return [call('declare', { intent }), ...calls];
  };
}
