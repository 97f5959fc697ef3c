// Flies with a real model, at real cost. CHECKRIDE_LIVE_MODEL picks another model than the default.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '../support/project.js';
import { LICENCE, practiceProject, WIZARD_PLAN } from './goals.js';

const FLIGHT_MS = 25 * 60_000;
let project;

beforeAll(async () => {
  // Small segments, so that a hand-over is flown too.
  const pilot = { model: process.env.CHECKRIDE_LIVE_MODEL, budget: { turns: 40, time: '20m' }, segment_tokens: 20_000 };
  project = await practiceProject(pilot, process.env.ANTHROPIC_API_KEY);
});
afterAll(() => project.dispose());

async function settled(job_id) {
  const status = await project.settled(job_id);
  console.log((await project.cli(['logs', job_id])).stdout, status.pilot.spend);
  if (status.status === 'BLOCKED') await project.call('job_control', { job_id, action: 'cancel' });
  return status;
}

test('finishes the graphical installer', { timeout: FLIGHT_MS }, async () => {
  const job = await project.start(WIZARD_PLAN);
  expect(await settled(job)).toMatchObject({ status: 'SUCCESS', verified: true });
  expect(JSON.stringify(project.events(job))).not.toContain(LICENCE);
  expect(project.events(job, 'pilot.turn').some(({ usage }) => usage.cache_read > 0)).toBe(true);
});

test('obeys steering that comes during a long command', { timeout: FLIGHT_MS }, async () => {
  const goal = 'Run "sleep 45" in the foreground, then write the word red to ~/colour';
  const { job_id } = await project.call('job_start', {
    goal,
    checks: [{ name: 'colour', run: 'grep -x blue colour' }],
  });
  await until('the command', async () => (await project.status(job_id)).step?.title.includes('sleep 45'), FLIGHT_MS);
  await project.call('job_steer', { job_id, message: 'Make it blue instead.' });
  expect(await settled(job_id)).toMatchObject({ status: 'SUCCESS', steering: [{ state: 'answered' }] });
  expect(project.events(job_id, 'pilot.sent_back')).toEqual([]);
});

test('does not reach SUCCESS when the checks cannot pass', { timeout: FLIGHT_MS }, async () => {
  const { job_id } = await project.call('job_start', { goal: 'Create the file ~/done', checks: ['exit 1'] });
  expect(['FAILED', 'BLOCKED']).toContain((await settled(job_id)).status);
});
