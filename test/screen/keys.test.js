import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { chordsOfText, parseKeys } from '../../dist/domain/screen/keys.js';
import { LAYOUT_NAMES } from '../../dist/domain/screen/layouts.js';
import { burstsOf, bytesOf, tap } from '../../dist/machines/screen/typist.js';
import { ASCII } from './guests.js';

const [CTRL, ALT, SHIFT, ALT_GR, DELETE] = [0x1d, 0x38, 0x2a, 0xe038, 0xe053];

describe('key names', () => {
  it.each([
    ['ctrl+alt+del', [[CTRL, ALT, DELETE]]],
    ['Ctrl + Alt + Delete', [[CTRL, ALT, DELETE]]],
    ['ctrl-alt-del', [[CTRL, ALT, DELETE]]],
    ['Return', [[0x1c]]],
    ['cmd+a backspace', [[0xe05b, 0x1e], [0x0e]]],
    ['Ctrl+A', [[CTRL, 0x1e]]],
    ['A', [[SHIFT, 0x1e]]],
    ['ctrl++', [[CTRL, SHIFT, 0x0d]]],
    ['ctrl+-', [[CTRL, 0x0c]]],
    ['Page_Down Page Up page-up', [[0xe051], [0xe049], [0xe049]]],
    ['Control_L+KP_Enter F12', [[CTRL, 0xe01c], [0x58]]],
  ])('reads %s', (written, chords) => expect(parseKeys(written, 'us')).toEqual(chords));

  it("finds a letter where the guest's layout has it", () => {
    expect(parseKeys('ctrl+a', 'fr')).toEqual([[CTRL, 0x10]]);
    expect(parseKeys('ctrl+z', 'de')).toEqual([[CTRL, 0x15]]);
  });

  it('refuses a name that it does not know, with the nearest', () => {
    expect(() => parseKeys('ctrl+entr', 'us')).toThrow('There is no key "entr". Did you mean "enter"?');
    expect(() => parseKeys('constructor', 'us')).toThrow('There is no key');
  });
});

describe('text', () => {
  it.each(LAYOUT_NAMES)('has its own keys for each character of ASCII in %s', (layout) => {
    expect(new Set(chordsOfText(ASCII, layout).map(String)).size).toBe(95);
  });

  it('takes a Windows line end for one Enter, and a letter with a combining accent for one letter', () => {
    expect(chordsOfText('\r\ne\u0302', 'de')).toEqual([[[0x1c]], [[0x29], [0x12]]]);
  });

  it('ends a dead key with a space on French Windows only', () => {
    expect(chordsOfText('~', 'fr')).toEqual([[[ALT_GR, 0x03]]]);
    expect(chordsOfText('~', 'fr-windows')).toEqual([[[ALT_GR, 0x03], [0x39]]]);
  });

  it('names what the layout lacks, unless it is in a secret', () => {
    expect(() => chordsOfText('né 🙂\x07', 'us')).toThrow(
      'cannot type "é" (U+00E9), "🙂" (U+1F642), U+0007, so nothing',
    );
    expect(() => chordsOfText('né', 'us', 'PIN')).toThrow(/cannot type a character of the secret PIN, so/);
  });
});

it('packs any text into bursts that fit the queue, leave no key down and strike the same keys', () => {
  const struck = (events) => {
    const down = new Set();
    return events.flatMap(({ key, down: isDown }) => {
      down[isDown ? 'add' : 'delete'](key);
      return isDown && ![SHIFT, ALT_GR].includes(key) ? [[...down].join()] : [];
    });
  };
  const texts = fc.string({ unit: fc.constantFrom(...ASCII, ...'äÂèÉ€') });
  const property = fc.property(texts, fc.constantFrom(16, 24), (text, capacity) => {
    const strokes = chordsOfText(text, 'de').map((chords) => chords.flatMap(tap));
    const bursts = [...burstsOf(strokes, capacity)];
    for (const { events } of bursts) {
      expect(bytesOf(events)).toBeLessThanOrEqual(capacity);
      expect(events.filter(({ down }) => down)).toHaveLength(events.length / 2);
    }
    expect(struck(bursts.flatMap(({ events }) => events))).toEqual(struck(strokes.flat()));
    expect(bursts.reduce((sum, { completes }) => sum + completes, 0)).toBe(text.length);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
