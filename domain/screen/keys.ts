// From text and from key names, as people write them, to positions on the keyboard.
import { badInput } from '../errors.js';
import { nearest } from '../text/spelling.js';
import { clip } from '../text/format.js';
import { ALT_GR, layoutOf, SHIFT, type Chord, type Key, type LayoutName } from './layouts.js';

export const PRINT_SCREEN: Key = 0xe037;
export const PAUSE: Key = 0xe046;

const KEYS: Record<string, Key> = {
  'ctrl control ctl strg lctrl ctrll controll leftctrl': 0x1d,
  'rctrl ctrlr controlr rightctrl': 0xe01d,
  'shift lshift shiftl leftshift': SHIFT,
  'rshift shiftr rightshift': 0x36,
  'alt option opt lalt altl leftalt': 0x38,
  'altgr ralt altr rightalt isolevel3shift': ALT_GR,
  'win windows super meta cmd command lwin superl metal': 0xe05b,
  'rwin superr metar': 0xe05c,
  'enter return ret': 0x1c,
  'esc escape': 0x01,
  'backspace bksp bs': 0x0e,
  tab: 0x0f,
  'space spacebar spc': 0x39,
  'delete del': 0xe053,
  'insert ins': 0xe052,
  home: 0xe047,
  end: 0xe04f,
  'pageup pgup prior': 0xe049,
  'pagedown pgdn pgdown next': 0xe051,
  'up arrowup uparrow': 0xe048,
  'down arrowdown downarrow': 0xe050,
  'left arrowleft leftarrow': 0xe04b,
  'right arrowright rightarrow': 0xe04d,
  'menu apps contextmenu': 0xe05d,
  'capslock caps': 0x3a,
  numlock: 0x45,
  scrolllock: 0x46,
  'printscreen print prtsc prtscn sysrq': PRINT_SCREEN,
  'pause break': PAUSE,
  kpenter: 0xe01c,
  'kpadd kpplus': 0x4e,
  'kpsubtract kpminus': 0x4a,
  kpmultiply: 0x37,
  kpdivide: 0xe035,
  kpdecimal: 0x53,
  ...numbered('kp', 0, [0x52, 0x4f, 0x50, 0x51, 0x4b, 0x4c, 0x4d, 0x47, 0x48, 0x49]),
  ...numbered('f', 1, [0x3b, 0x3c, 0x3d, 0x3e, 0x3f, 0x40, 0x41, 0x42, 0x43, 0x44, 0x57, 0x58]),
};

/** Names of characters, whose place depends on the layout. */
const CHARACTERS: Record<string, string> = {
  plus: '+',
  'minus dash hyphen': '-',
  'equal equals': '=',
  comma: ',',
  'period dot': '.',
  slash: '/',
  backslash: '\\',
  semicolon: ';',
  colon: ':',
  'apostrophe quote': "'",
  'grave backtick': '`',
  bracketleft: '[',
  bracketright: ']',
  underscore: '_',
  asterisk: '*',
  question: '?',
  less: '<',
  greater: '>',
};

const NAMED = new Map(
  Object.entries<Key | string>({ ...KEYS, ...CHARACTERS }).flatMap(([names, key]) =>
    names.split(' ').map((name) => [name, key] as const),
  ),
);

/** The chords of each character. A secret's characters are never named in the refusal. */
export function chordsOfText(text: string, layout: LayoutName, secret?: string): Chord[][] {
  const table = layoutOf(layout);
  const characters = [...text.normalize().replace(/\r\n?/g, '\n')];
  const missing = [...new Set(characters.filter((character) => !table.has(character)))];
  if (missing.length === 0) return characters.map((character) => table.get(character) ?? []);
  const named = secret ? `a character of the secret ${secret}` : missing.slice(0, 10).map(describe).join(', ');
  throw badInput(
    `The "${layout}" keyboard layout cannot type ${named}, so nothing was typed. ` +
      `If the guest has another layout, set "keyboard" in its entry; or paste the text through the clipboard.`,
  );
}

/** `ctrl+a backspace` is two chords. */
export function parseKeys(written: string, layout: LayoutName): Chord[] {
  const words = written
    .replace(/\b(page|caps|num|scroll|print|arrow) (up|down|left|right|lock|screen)\b/gi, '$1$2')
    .replace(/(\w) \+ (?=\S)/g, '$1+')
    .trim()
    .split(/\s+/);
  return words.flatMap((word) => {
    const names = word.split(/(?<=[^+-])[+-](?=.)/);
    if (NAMED.has(plain(word)) || names.length === 1) return chordsOfName(word, layout);
    // In `Ctrl+A` the capital is the key's label, and asks for no Shift.
    return [[...new Set(names.flatMap((name) => chordsOfName(name.toLowerCase(), layout)[0] ?? []))]];
  });
}

function chordsOfName(name: string, layout: LayoutName): Chord[] {
  const named = NAMED.get(plain(name)) ?? name;
  if (typeof named === 'number') return [[named]];
  if ([...named].length === 1) return chordsOfText(named, layout).flat();
  const close = nearest(name, [...NAMED.keys()]);
  const hint = close ? `Did you mean "${close}"?` : 'Write keys like enter, f5 or ctrl+alt+del, and text with "type".';
  throw badInput(`There is no key "${clip(name, 40)}". ${hint}`);
}

function plain(name: string): string {
  return name.toLowerCase().replace(/(?<=\w\w)[_-](?=\w)/g, '');
}

function describe(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
  return /\p{C}/u.test(character) ? `U+${code}` : `"${character}" (U+${code})`;
}

function numbered(prefix: string, first: number, keys: Key[]): Record<string, Key> {
  return Object.fromEntries(keys.map((key, index) => [`${prefix}${first + index}`, key]));
}
