// What kind of news the job brings, and the diff that its healing proposes.
import { explainFinding } from '../../domain/inspector/findings.js';
import { stepLabel } from '../../domain/plan/step-path.js';
import { DIFF_FILE } from '../../domain/replay/healing.js';
import { html, type Content } from './markup.js';
import { chip, section } from './parts.js';
import type { Story } from './story.js';
import { capital } from './words.js';

export function findingLines({ status }: Story): [word: string, meaning: string][] {
  return (status.findings ?? []).map((finding) => [capital(finding), explainFinding(finding, status.last_good_run)]);
}

export function findingsNotice(story: Story): Content {
  return findingLines(story).map(([word, meaning]) => html`<p class="finding"><b>${word}.</b> ${meaning}</p>`);
}

export const healedStories = (story: Story): Story[] =>
  [story, ...story.descendants].filter(({ repairs }) => repairs.length > 0);

export function describeRepairs({ repairs }: Story): string {
  const steps = `A model healed ${repairs.map(({ path }) => stepLabel(path)).join(', ')}.`;
  if (!repairs.at(-1)?.diff) return `${steps} It has no change to propose.`;
  const images = repairs.some(({ images: own }) => own.length > 0) ? ' Copy the images in its folder with it.' : '';
  return `${steps} The plan is unchanged; this diff, which is ${DIFF_FILE} in the black box, would mend it.${images}`;
}

export function healingSection(story: Story): Content {
  const cards = healedStories(story).map((each) => {
    const lines = (each.repairs.at(-1)?.diff ?? '').split('\n').slice(0, -1);
    const toneOf = (line: string): string =>
      /^\+(?!\+\+ )/.test(line) ? 'added' : /^-(?!-- )/.test(line) ? 'removed' : '';
    return html`<article>
      <p>${chip(each.within)}${describeRepairs(each)}</p>
      ${lines.length > 0 && html`<div class="diff">${lines.map((line) => html`<samp class="${toneOf(line)}">${line}</samp>`)}</div>`}
    </article>`;
  });
  return (
    cards.length > 0 &&
    section('healing', 'Healing', 'checks are never healed', html`<div class="card list">${cards}</div>`)
  );
}
