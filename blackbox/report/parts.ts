// Small pieces that several sections of the page use.
import type { Excerpt } from '../../domain/job/outcome.js';
import type { View } from './gallery.js';
import { html, trusted, type Content, type Markup } from './markup.js';
import type { StoryStep } from './story.js';
import { stateOf, type Tone } from './words.js';

const SIGNS: Record<Tone, string> = {
  good: 'M4.5 8.4l2.4 2.4 4.6-5.2',
  bad: 'M5.3 5.3l5.4 5.4m0-5.4l-5.4 5.4',
  wary: 'M8 4.4v4.4m0 2.7v.1',
  quiet: 'M5 8h6',
};
// Past this, a picture that the page already holds is filled in by its script.
const REPEATS_BYTES = 2_000_000;

export function sign(tone: Tone, label: string): Markup {
  return html`<svg class="sign ${tone}" viewBox="0 0 16 16" role="img" aria-label="${label}">
    <circle cx="8" cy="8" r="8" />
    <path d="${SIGNS[tone]}" />
  </svg>`;
}

export const signOf = (step: StoryStep): Markup => sign(...stateOf(step));

export function section(id: string, title: string, aside: Content, body: Content): Markup {
  return html`<section id="${id}">
    <h2>${title} <small>${aside}</small></h2>
    ${body}
  </section>`;
}

/** Guest text, with its line breaks. */
export function verbatim(text: string | undefined, className = ''): Markup {
  return text ? html`<samp class="${className}">${text}</samp>` : html`<span class="faint">nothing</span>`;
}

export function comparison(expected: string | undefined, actual: string | undefined, word = 'Actual'): Markup {
  return html`<dl class="comparison">
    <dt>Expected</dt>
    <dd>${verbatim(expected)}</dd>
    <dt>${word}</dt>
    <dd>${verbatim(actual, 'actual')}</dd>
  </dl>`;
}

export function outputOf({ stdout, stderr }: Pick<StoryStep, 'stdout' | 'stderr'>): Content {
  return (
    (stdout ?? stderr) &&
    html`<div class="terminal">${stdout && verbatim(stdout)}${stderr && verbatim(stderr, 'stderr')}</div>`
  );
}

export function excerptOf({ command, lines: said }: Excerpt): Markup {
  return html`<div class="terminal">
    ${verbatim(`$ ${command}`, 'command')}${said.length > 0 && verbatim(said.join('\n'))}
  </div>`;
}

export const anchorOf = ({ job, seq }: Pick<StoryStep, 'job' | 'seq'>): string => `${job.spec.id}-${seq}`;

/** Says which child job something belongs to. */
export const chip = (within: string | undefined): Content =>
  within !== undefined && html`<span class="chip">${within}</span> `;

/** Anyone's words, with their line breaks. */
export const lines = (text: string): Markup => html`<span class="lines">${text}</span>`;

/** Puts pictures on one page. */
export class Easel {
  private readonly shown = new Set<string>();
  private repeated = 0;

  show(view: View, caption: string): Markup {
    if (typeof view !== 'object')
      return html`<span class="shot blank ${view}">${view ? 'screen off' : 'not seen'}</span>`;
    const { id, uri, width, height } = view;
    const isFirst = !this.shown.has(id);
    this.shown.add(id);
    const isInline = isFirst || (this.repeated += uri.length) <= REPEATS_BYTES;
    const source = trusted(isInline ? `${isFirst ? `id="${id}" ` : ''}src="${uri}"` : `data-same="${id}"`);
    return html`<button class="shot" type="button">
      <img ${source} width="${width}" height="${height}" alt="${caption}" />
    </button>`;
  }
}
