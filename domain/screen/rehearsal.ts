import { badInput } from '../errors.js';
import type { Action } from '../steps/index.js';
import { gesturesOf } from '../steps/screen/schemas.js';
import { isInput } from '../steps/screen/traits.js';
import { namesIn, referencesIn, renderTemplate } from '../text/template.js';
import { chordsOfText, parseKeys } from './keys.js';
import type { LayoutName } from './layouts.js';

/** Throws what the action's keys would throw, as far as they are known before the job runs. */
export function rehearseKeys(action: Action, layout: LayoutName, vars: Record<string, string>): void {
  const known = (template: string): string =>
    renderTemplate(template, ({ namespace, name }) => (namespace === 'vars' && vars[name]) || '');
  for (const gesture of isInput(action) ? gesturesOf(action) : []) {
    if (gesture.kind === 'type') chordsOfText(known(gesture.text), layout);
    const names = 'keys' in gesture ? gesture.keys : 'modifiers' in gesture ? gesture.modifiers : undefined;
    if (namesIn(names, 'secrets').length > 0)
      throw badInput('A secret is text, not the name of a key. Send it with "type".');
    if (names !== undefined && referencesIn(names).length === 0) parseKeys(names, layout);
  }
}
