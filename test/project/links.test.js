// A reader who follows a link, or a path that a message names, arrives at a page.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { root } from '../../scripts/setup.js';

const read = (path) => readFileSync(join(root, path), 'utf8');
const find = (...patterns) =>
  globSync(patterns, { cwd: root, dot: true, ignore: ['node_modules', 'dist', '.git', '**/*.png'] });
const withoutCodeBlocks = (page) => read(page).replace(/^```[^]*?^```/gm, '');

function anchorsOf(page) {
  return [...withoutCodeBlocks(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function linksOf(page) {
  return [...withoutCodeBlocks(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    from: page,
    to: file ? join(dirname(page), file) : page,
    anchor,
  }));
}

const isBroken = ({ to, anchor }) => !existsSync(join(root, to)) || (anchor && !anchorsOf(to).includes(anchor));

test('every relative link leads to a file, and to a heading in it', () => {
  const links = find('*.md', '{docs,examples,plugin}/**/*.md').flatMap(linksOf);
  expect(links.length).toBeGreaterThan(300);
  expect(links.filter(isBroken)).toEqual([]);
});

test('every page that a message, comment, skill or script names exists', () => {
  const mentions = find('**/*.{ts,tsx,js,cjs,sh,ps1,py,md,yaml,yml,json}', '.ci/*').flatMap((from) =>
    [...read(from).matchAll(/(?<![\w/])(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(([, to, anchor]) => ({
      from,
      to,
      anchor,
    })),
  );
  expect(mentions.map(({ from }) => from)).toContain('demo/practice-vm.ts');
  expect(mentions.filter(isBroken)).toEqual([]);
});

test('the README leads to every page', () => {
  const linked = linksOf('README.md').map(({ to }) => to);
  expect(find('docs/**/*.md').filter((page) => !linked.includes(page))).toEqual([]);
});
