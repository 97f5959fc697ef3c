import { DOMParser } from '@xmldom/xmldom';
import { expect, test } from 'vitest';
import { launchdAgent, scheduledTask, systemdUnit } from '../../dist/operations/service/definitions.js';

const textsOf = (xml, tag) =>
  Array.from(new DOMParser().parseFromString(xml, 'text/xml').getElementsByTagName(tag), (node) => node.textContent);

test('a path stays text in each definition', () => {
  const command = ['/opt/my node', '/home/R&D <1>/100% "$HOME" \\x'];
  expect(systemdUnit({ command })).toContain(
    'ExecStart=/usr/bin/env "/opt/my node" "/home/R&D <1>/100%% \\"$$HOME\\" \\\\x"\n',
  );
  expect(textsOf(launchdAgent({ name: 'label', command }), 'string').slice(0, 3)).toEqual(['label', ...command]);
  const task = scheduledTask({ user: 'PC\\R&D', command: ['C:\\Program Files\\node.exe', '--home', 'D:\\R&D\\'] });
  expect(['Command', 'Arguments', 'UserId'].flatMap((tag) => textsOf(task, tag))).toEqual([
    ...['"C:\\Program Files\\node.exe"', '"--home" "D:\\R&D\\\\"', 'PC\\R&D', 'PC\\R&D'],
  ]);
});

test('a path that a definition cannot hold is refused', () => {
  for (const define of [systemdUnit, launchdAgent, scheduledTask])
    expect(() => define({ name: 'label', user: 'me', command: ['node', 'a\nUser=root'] })).toThrow(/control character/);
  expect(() => scheduledTask({ user: 'me', command: ['node', 'C:\\%TEMP%'] })).toThrow(/as a variable/);
});
