// Every step with the screen before and after it, beside the video.
import { readFileSync } from 'node:fs';
import { formatDuration } from '../../domain/text/duration.js';
import { plural } from '../../domain/text/format.js';
import type { Video } from '../video/video.js';
import type { Gallery, Views } from './gallery.js';
import { html, trusted, type Content, type Markup } from './markup.js';
import { anchorOf, comparison, lines, outputOf, section, sign, signOf, type Easel } from './parts.js';
import type { Remark, Story, StoryStep } from './story.js';
import { capital, formatClock, verdictOf } from './words.js';

export type Row = StoryStep | Remark | { kind: 'gap'; count: number };

/** A machine's video, or why there is none. */
export interface Screening {
  job: string;
  machine: string;
  video?: Video;
  problem?: string;
}

/** What the timelines of one page share. */
export interface Stage {
  screenings: Screening[];
  gallery: Gallery;
  easel: Easel;
}

const BRIEF_LENGTH = 16;
const KEPT = { first: 100, last: 200, notable: 200, unreached: 10, children: 24 };

/** Of a long job: how it began, how it ended, and what went wrong or was said between. */
export function rowsOf({ timeline, turningPoint }: Story): Row[] {
  const isNotable = (entry: StoryStep | Remark): boolean =>
    entry.kind === 'step' ? entry.status !== 'ok' : entry.tone !== 'plain';
  const notable = new Set([...timeline.filter(isNotable).slice(0, KEPT.notable), turningPoint]);
  const rows: Row[] = [];
  for (const [index, entry] of timeline.entries()) {
    const last = rows.at(-1);
    if (index < KEPT.first || index >= timeline.length - KEPT.last || notable.has(entry)) rows.push(entry);
    else if (last?.kind === 'gap') last.count++;
    else rows.push({ kind: 'gap', count: 1 });
  }
  return rows;
}

/** The job, and as many of its children as a page can hold, beginning with those that did not succeed. */
export function storiesShown(story: Story): Story[] {
  const rank = ({ status }: Story): number => Number(status.status === 'SUCCESS');
  const kept = story.descendants.toSorted((a, b) => rank(a) - rank(b)).slice(0, KEPT.children);
  return [story, ...story.descendants.filter((child) => kept.includes(child))];
}

export function timelineSection(story: Story, stage: Stage): Markup {
  const [, ...children] = storiesShown(story);
  const hasShots = [story, ...children].some(({ steps }) => steps.some((step) => stage.gallery.of(step)));
  const left = story.descendants.length - children.length;
  const aside = [
    plural(story.steps.length, 'step'),
    hasShots && 'with the screen before and after each',
    stage.gallery.isFull && 'as far as they fit',
  ];
  const folded = children.map((child) => {
    const { word, tone } = verdictOf(child.status);
    return html`<details class="child" id="${child.spec.id}" ${child.status.status !== 'SUCCESS' && trusted('open')}>
      <summary>
        ${sign(tone, word)}<b>${child.within}</b>
        <small>${plural(child.steps.length, 'step')}, job ${child.spec.id}</small>
      </summary>
      ${timelineOf(child, stage)}
    </details>`;
  });
  const rest =
    left > 0 && html`<p class="faint">${plural(left, 'more child job')} can be reported on by their own ids.</p>`;
  return section('timeline', 'Timeline', aside.filter(Boolean).join(', '), [timelineOf(story, stage), folded, rest]);
}

function timelineOf(story: Story, { screenings, gallery, easel }: Stage): Markup {
  const rows = rowsOf(story);
  const items = rows.map((row) => {
    if (row.kind === 'gap')
      return html`<li class="remark">
        <time></time>
        <p>${row.count} more are left out here. <code>checkride logs ${story.spec.id}</code> has them all.</p>
      </li>`;
    const time = html`<time>${formatClock(row.start - story.start)}</time>`;
    if (row.kind === 'remark')
      return html`<li class="remark ${row.tone}">
        ${time}
        <p>${row.lead && html`<b>${row.lead}:</b> `}${lines(row.text)}</p>
      </li>`;
    return html`<li class="step ${row.status} ${row.by && 'called'}" id="${anchorOf(row)}">
      ${time}${signOf(row)}${stepBody(row)}${shotsOf(row, gallery.of(row), easel)}
    </li>`;
  });
  const own = screenings.filter(({ job }) => job === story.spec.id);
  return html`<div class="${own.some(({ video }) => video) && 'beside'}">
    ${own.length > 0 && html`<aside>${own.map((screening) => player(screening, story))}</aside>`}
    <ol class="card timeline">
      ${items}${unreachedOf(story)}
    </ol>
  </div>`;
}

function stepBody(step: StoryStep): Markup {
  const { label, title, start, end, intent, by, summary, check, notes, status } = step;
  const output = outputOf(step);
  const took = end === undefined ? 'not ended' : formatDuration(end - start);
  const said = output ? summary?.replace(/ Its output ends: .*/s, '') : summary;
  const isBrief = status === 'ok' && (said?.length ?? 0) <= BRIEF_LENGTH;
  const facts = [capital(label), took, by && `by ${by}`, isBrief && said].filter(Boolean).join(' · ');
  const result =
    check && !check.passed
      ? comparison(check.expected, check.actual)
      : !isBrief && html`<p class="summary">${said}</p>`;
  return html`<div class="what">
    <p class="faint">${facts}<button class="seek" type="button" hidden>Play</button></p>
    <h3>${label.startsWith('check') ? (check?.name ?? title) : title}</h3>
    ${intent && html`<p class="intent">${intent}</p>`}${result}${notes.map((note) => html`<p class="faint">${note}</p>`)}
    ${
      output &&
      html`<details ${status !== 'ok' && trusted('open')}>
        <summary>Output</summary>
        ${output}
      </details>`
    }
  </div>`;
}

function shotsOf({ label }: StoryStep, views: Views | undefined, easel: Easel): Content {
  if (!views) return undefined;
  const { before, after, isUnchanged } = views;
  if (isUnchanged)
    return html`<div class="shots same">
      <span class="faint">no change</span>${easel.show(after, `Before and after ${label}`)}
    </div>`;
  return html`<div class="shots">${easel.show(before, `Before ${label}`)}${easel.show(after, `After ${label}`)}</div>`;
}

function unreachedOf({ unreached, status }: Story): Content {
  if (unreached.length === 0) return undefined;
  const more = unreached.length > KEPT.unreached && html`<li>and ${unreached.length - KEPT.unreached} more</li>`;
  const word = status.phase === 'finished' ? 'Never reached' : 'Still to come';
  return html`<li class="step unreached">
    <time></time>${sign('quiet', word)}
    <div class="what">
      <h3>${word}</h3>
      <ul>
        ${unreached.slice(0, KEPT.unreached).map(({ title }) => html`<li>${title}</li>`)}${more}
      </ul>
    </div>
  </li>`;
}

function player({ machine, video, problem }: Screening, job: Story): Markup {
  if (!video) return html`<p class="faint">${problem}</p>`;
  const { start, end } = job;
  const { width, height, duration_ms, chapters } = video;
  const source = trusted(`data:video/webm;base64,${readFileSync(video.file, 'base64')}`);
  const starts = JSON.stringify(chapters.map(({ seq, start_ms }) => [anchorOf({ job, seq }), start_ms]));
  const isSqueezed = end - start > duration_ms * 1.2;
  return html`<figure>
    <video
      controls
      muted
      preload="auto"
      width="${width}"
      height="${height}"
      data-chapters="${starts}"
      aria-label="The screen of ${machine}"
      src="${source}"
    ></video>
    <figcaption>
      <b class="playing"></b
      >${machine}${isSqueezed && `: ${formatDuration(end - start)} in ${formatDuration(duration_ms)}, with the waiting squeezed`}
    </figcaption>
  </figure>`;
}
