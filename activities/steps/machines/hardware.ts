// Changing a machine's hardware and its discs. Each of these is safe to repeat.
import { basename } from 'node:path';
import { absent } from '../../../machines/providers/existence-rules.js';
import { ok, type Performer, type StepContext } from '../../step-context.js';
import { hostFile } from '../files/fixed-files.js';

export const configure: Performer<'configure'> = async ({ kind, ...change }, context) => {
  const { machine } = context;
  await context.intend('configure', {});
  await machine.role('configure')(change);
  const changed = Object.entries({ ...change, ...change.remove, remove: undefined }).filter(
    ([, value]) => value !== undefined,
  );
  return ok(`Changed the ${changed.map(([key]) => key).join(', ')} of ${machine.name}.`, {
    details: await machine.driver.details(),
  });
};

export const insert: Performer<'insert'> = async ({ iso, drive = 1 }, context) => {
  const file = hostFile(context, iso);
  return ok(`Inserted ${basename(file)} into drive ${drive}.`, await load(context, drive, file));
};

export const eject: Performer<'eject'> = async ({ drive = 1 }, context) =>
  ok(`Drive ${drive} is empty.`, await load(context, drive, null));

async function load(context: StepContext, drive: number, file: string | null): Promise<Record<string, unknown>> {
  const { machine } = context;
  if ((await machine.state()) === 'absent') throw absent(machine.name);
  await context.intend('load', { drive, file });
  await machine.role('media').load(drive, file);
  return { media: await machine.role('media').list() };
}
