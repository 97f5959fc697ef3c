import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { confine } from '../../dist/host/primitives/confined.js';
import { sha256 } from '../../dist/host/primitives/files.js';
import { Home } from '../../dist/host/stores/home.js';
import { Vagrantfiles } from '../../dist/host/stores/vagrantfiles.js';
import { Project } from '../support/project.js';

const project = new Project();
const at = (...parts) => join(realpathSync(project.folder), ...parts);
afterAll(() => project.dispose());

describe("a mechanic's paths", () => {
  for (const folder of ['given/real', 'given/.hidden', 'given-too']) mkdirSync(at(folder), { recursive: true });
  const links = { out: 'given-too', in: 'given/real', broken: 'given-too/missing', veiled: 'given/.hidden' };
  for (const [name, target] of Object.entries(links)) symlinkSync(at(target), at('given', name));

  test.each([
    ['.', 'given'],
    ['new/deeper', 'given/new/deeper'],
    ['in/new', 'given/real/new'],
    [at('given/real'), 'given/real'],
  ])('%s stays inside', (path, expected) => {
    expect(confine(path, at('given'))).toBe(at(expected));
  });

  test.each(['..', '../given-too', at('given-too'), 'out', 'out/new', 'broken', 'broken/new'])(
    '%s is outside',
    (path) => {
      expect(() => confine(path, at('given'))).toThrow(/outside the project folder/);
    },
  );

  test.each(['.vagrant.d', 'veiled/new'])('%s is hidden', (path) => {
    expect(() => confine(path, at('given'))).toThrow(/is hidden/);
  });
});

describe('a Vagrantfile', () => {
  const record = new Vagrantfiles(new Home(project.home));
  const waits = (folder) => record.unconfirmed(at(folder, 'Vagrantfile'))?.sha256;
  function writeAsModel(folder, content) {
    record.recordWriting({ path: at(folder, 'Vagrantfile'), sha256: sha256(content), job: 'job' });
    project.write(`${folder}/Vagrantfile`, content);
  }

  test("of a person's own needs no confirmation, unless the settings do not name it", () => {
    project.write('own/Vagrantfile', 'mine');
    expect(waits('own')).toBeUndefined();
    expect(record.unconfirmed(at('own/Vagrantfile'), true)).toMatchObject({ sha256: sha256('mine') });
  });

  test('that a model wrote waits through a link, as a copy and after an edit', () => {
    writeAsModel('one', 'first');
    symlinkSync(at('one'), at('link'));
    project.write('copy/Vagrantfile', 'first');
    expect(['one', 'link', 'copy'].map(waits)).toEqual(Array(3).fill(sha256('first')));
    project.write('one/Vagrantfile', 'first, edited');
    expect(waits('one')).toBe(sha256('first, edited'));
  });

  test('is confirmed for that exact content, after which a person may edit it freely', async () => {
    writeAsModel('two', 'second');
    const { confirmed } = await project.json(['confirm', 'two']);
    expect([confirmed, waits('two')]).toEqual([sha256('second'), undefined]);
    project.write('two/Vagrantfile', 'second, edited');
    expect(waits('two')).toBeUndefined();
    writeAsModel('two', 'second ');
    expect(waits('two')).toBe(sha256('second '));
  });
});
