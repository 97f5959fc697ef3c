// Two projects in one home, with black boxes and no engine, for the tests of who may do what.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { sessionOfToken } from '../../dist/operations/access/bearer.js';
import { tokenCreate } from '../../dist/operations/access/tokens.js';
import { Session } from '../../dist/operations/session.js';

/** No test logs in to it. */
export const shellOn = (port) => ({ ssh: { port, user: 'nobody' } });

export function newSite() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'checkride-access-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  // With no Temporal to be found, a call that got past its guard fails at once and starts nothing.
  const variables = { CHECKRIDE_HOME: join(root, 'shop/state'), CHECKRIDE_TEMPORAL_CLI: join(root, 'none'), PATH: '' };
  const write = (path, content = '') => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof content === 'string' ? content : stringify(content));
    return join(root, path);
  };
  const sessionIn = (project, audience, more) =>
    new Session({ audience, actor: audience, cwd: join(root, project), variables, ...more });
  write('shop/checkride.yaml', { project: 'shop', machines: { vm: shellOn(1), till: shellOn(2) } });
  write('bank/checkride.yaml', { project: 'bank', machines: { safe: shellOn(3) } });
  const owner = sessionIn('shop', 'person');
  owner.engine.records.isStoppedOnPurpose = true;
  return {
    ...{ root, variables, write, sessionIn, owner, home: owner.home },
    async tokenFor(project, terms) {
      const { token } = await invoke(sessionIn(project, 'person'), tokenCreate, terms);
      return sessionOfToken(token, { face: 'test', variables });
    },
  };
}

export async function invoke(session, operation, input = {}) {
  return (await operation.invoke(input, { session, deadline: Date.now() + 45_000 })).value;
}

/** The error that the call ends in, or `undefined`. */
export const errorOf = (...call) =>
  invoke(...call).then(
    () => undefined,
    (error) => error,
  );
