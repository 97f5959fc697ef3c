// What the keys of a guest's keyboard layout type. A hypervisor sends positions, so the host must know the layout.

/** A position on the keyboard: its code in PC scan code set 1, with 0xe000 added for an extended key. */
export type Key = number;
/** Keys that go down in order and come up in reverse. */
export type Chord = Key[];

export const SHIFT: Key = 0x2a;
export const ALT_GR: Key = 0xe038;
const SPACE: Key = 0x39;

export const LAYOUT_NAMES = ['us', 'uk', 'de', 'fr', 'fr-windows'] as const;
export type LayoutName = (typeof LAYOUT_NAMES)[number];

const run = (first: Key, count: number): Key[] => Array.from({ length: count }, (_, index) => first + index);

/** The four rows of an ISO keyboard, left to right. */
const ROWS = [[0x29, ...run(0x02, 12)], run(0x10, 12), [...run(0x1e, 11), 0x2b], [0x56, ...run(0x2c, 10)]];

/** Each level has one string a row. A space is a key that types nothing, and a combining accent is a dead key. */
type Levels = [plain: string[], shifted: string[], altGr?: string[]];

const FRENCH: Levels = [
  ['²&é"\'(-è_çà)=', 'azertyuiop\u0302$', 'qsdfghjklmù*', '<wxcvbn,;:!'],
  [' 1234567890°+', 'AZERTYUIOP\u0308£', 'QSDFGHJKLM%µ', '>WXCVBN?./§'],
  ['  ~#{[|`\\^@]}', '  €        ¤'],
];

const LEVELS: Record<LayoutName, Levels> = {
  us: [
    ['`1234567890-=', 'qwertyuiop[]', "asdfghjkl;'\\", ' zxcvbnm,./'],
    ['~!@#$%^&*()_+', 'QWERTYUIOP{}', 'ASDFGHJKL:"|', ' ZXCVBNM<>?'],
  ],
  uk: [
    ['`1234567890-=', 'qwertyuiop[]', "asdfghjkl;'#", '\\zxcvbnm,./'],
    ['¬!"£$%^&*()_+', 'QWERTYUIOP{}', 'ASDFGHJKL:@~', '|ZXCVBNM<>?'],
    ['    €'],
  ],
  de: [
    ['\u03021234567890ß\u0301', 'qwertzuiopü+', 'asdfghjklöä#', '<yxcvbnm,.-'],
    ['°!"§$%&/()=?\u0300', 'QWERTZUIOPÜ*', "ASDFGHJKLÖÄ'", '>YXCVBNM;:_'],
    ['  ²³   {[]}\\', '@ €        ~', '', '|      µ'],
  ],
  fr: FRENCH,
  // On Windows the tilde and the grave accent are dead keys.
  'fr-windows': [FRENCH[0], FRENCH[1], ['  \u0303#{[|\u0300\\^@]}', '  €        ¤']],
};

/** For each dead key: what it types before a space, and the letters that every system combines it with. */
const DEAD_KEYS: Record<string, { alone?: string; letters: string }> = {
  '\u0300': { alone: '`', letters: 'aeiouAEIOU' },
  '\u0301': { letters: 'aeiouyAEIOUY' },
  '\u0302': { alone: '^', letters: 'aeiouAEIOU' },
  '\u0303': { alone: '~', letters: 'anoANO' },
  '\u0308': { letters: 'aeiouyAEIOU' },
};

export type Layout = ReadonlyMap<string, Chord[]>;

const built = new Map<LayoutName, Layout>();

/** The chords that type each character. */
export function layoutOf(name: LayoutName): Layout {
  const layout = built.get(name) ?? build(LEVELS[name]);
  built.set(name, layout);
  return layout;
}

function build(levels: Levels): Layout {
  const layout = new Map<string, Chord[]>([
    [' ', [[SPACE]]],
    ['\n', [[0x1c]]],
    ['\t', [[0x0f]]],
  ]);
  const add = (character: string, chords: Chord[]): unknown => layout.has(character) || layout.set(character, chords);
  [[], [SHIFT], [ALT_GR]].forEach((modifiers, level) =>
    ROWS.forEach((keys, row) =>
      keys.forEach((key, column) => add(levels[level]?.[row]?.[column] ?? ' ', [[...modifiers, key]])),
    ),
  );
  for (const [accent, { alone, letters }] of Object.entries(DEAD_KEYS)) {
    const dead = layout.get(accent);
    if (!dead) continue;
    layout.delete(accent);
    if (alone) add(alone, [...dead, [SPACE]]);
    for (const letter of letters) add(`${letter}${accent}`.normalize(), [...dead, ...(layout.get(letter) ?? [])]);
  }
  return layout;
}
