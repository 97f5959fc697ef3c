import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { sessionOfToken } from '../../dist/operations/access/bearer.js';
import { tokenCreate, tokenList, tokenRevoke } from '../../dist/operations/access/tokens.js';
import { secretList, secretSet } from '../../dist/operations/secrets.js';
import { Session } from '../../dist/operations/session.js';
import { Project, until } from '../support/project.js';

const project = new Project({ project: 'shop' });
afterAll(() => project.dispose());

const callOf = (session) => ({ session, deadline: Infinity });
const owner = callOf(new Session({ audience: 'person', actor: 'owner', cwd: project.folder, variables: project.env }));
const bearing = (token) => callOf(sessionOfToken(token, { face: 'test', variables: project.env }));
const create = async (input) => (await tokenCreate.invoke(input, owner)).value.token;

test('a token is shown once, stored as a hash, and stops working when it is revoked, in an open session too', async () => {
  const { token } = await project.json(['token', 'create', 'ada', '--write', '--person']);
  const folder = join(project.home, 'tokens');
  const stored = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
  expect(stored.join() + JSON.stringify(await tokenList.invoke({}, owner))).not.toContain(token.slice(-48));

  const call = bearing(token);
  expect(call.session).toMatchObject({ actor: 'test:ada', grant: { project: 'shop', access: 'write' } });
  await secretSet.invoke({ name: 'KEY', value: 'open sesame' }, call);
  await expect(tokenCreate.invoke({ name: 'more' }, call)).rejects.toThrow('no token allows it');
  await expect(create({ name: 'ada' })).rejects.toThrow('has a token "ada"');

  await tokenRevoke.invoke({ name: 'ada' }, owner);
  await expect(secretList.invoke({}, call)).rejects.toThrow('"ada" is revoked');
  expect(() => bearing(token)).toThrow('"ada" is revoked');
});

test('a token reads only, unless it was made to write', async () => {
  const call = bearing(await create({ name: 'viewer', person: true }));
  await secretList.invoke({}, call);
  await expect(secretSet.invoke({ name: 'A', value: 'abcdefgh' }, call)).rejects.toMatchObject({ reason: 'forbidden' });
});

test('a token that is missing, altered or expired gives no session', async () => {
  const token = await create({ name: 'brief', expires: '1s' });
  const altered = token.slice(0, -1) + (token.endsWith('0') ? '1' : '0');
  for (const wrong of [undefined, '', 'ckr_../../token', altered])
    expect(() => bearing(wrong)).toThrow(expect.objectContaining({ reason: 'unauthenticated' }));
  await until('its end', async () => (await tokenList.invoke({}, owner)).value.tokens.at(-1).state === 'expired');
  expect(() => bearing(token)).toThrow('is expired');
});

test('a token does not follow its settings into another project', async () => {
  const call = bearing(await create({ name: 'left' }));
  project.write('checkride.yaml', { project: 'bank' });
  await expect(secretList.invoke({}, call)).rejects.toThrow('is for the project shop');
});
