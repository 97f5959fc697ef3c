// The `notify:` section of checkride.yaml.
import { z } from 'zod';
import { oneOrMany, text } from '../schema/fields.js';
import { NOTIFICATION_KINDS } from '../job/notification.js';
import { namesIn } from '../text/template.js';

export function isWebAddress(value: string): boolean {
  return /^https?:\/\//i.test(value) && URL.canParse(value) && new URL(value).username === '';
}

export const webhookSchema = z.strictObject({
  url: text.refine(
    (value) => isWebAddress(value) || namesIn(value, 'secrets').length > 0,
    'must be an http:// or https:// address with no user name, or "{{secrets.NAME}}".',
  ),
  secret: text.optional(),
  events: oneOrMany(z.enum(NOTIFICATION_KINDS)).optional(),
});
