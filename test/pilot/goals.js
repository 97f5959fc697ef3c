// The goals on the practice VM that the stand-in flies in every run, and a real model in `npm run test:live`.
import { join } from 'node:path';
import { practiceVm } from '../support/practice-vm.js';
import { Project } from '../support/project.js';

export const LICENCE = 'ACME-2024-0042';
const wizard = join(import.meta.dirname, '../../demo/project/acme-setup.tcl');

export async function practiceProject(pilot, apiKey) {
  const { disk, key, user } = await practiceVm();
  const machines = { practice: { qemu: { disk, memory: 512, network: 'isolated' }, ssh: { user, key } } };
  return new Project(
    { machines, secrets: { LICENCE: { env: 'LICENCE' } }, pilot },
    { ANTHROPIC_API_KEY: apiKey, LICENCE },
  );
}

export const WIZARD_GOAL =
  'Finish the Acme setup wizard on the screen, with the key {{secrets.LICENCE}}, a project called Demo and the Professional edition';

export const WIZARD_PLAN = {
  machine: 'practice',
  steps: [
    'start',
    { upload: { from: wizard, to: 'acme-setup.tcl' } },
    { run: 'sudo desktop wish acme-setup.tcl', background: true },
    { wait: { text: 'Acme Setup' } },
    { pilot: WIZARD_GOAL },
  ],
  checks: [
    { name: 'choices kept', run: "paste -s -d ' ' /etc/acme.conf", equals: 'project=Demo edition=Professional' },
    { name: 'welcome page', screen: 'Welcome to Acme', within: '30s' },
  ],
};
