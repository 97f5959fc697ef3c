import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { glob } from 'tinyglobby';
import { z } from 'zod';
import { DOCUMENT_LIMITS } from '../../domain/schema/document.js';
import { decodeText } from '../../domain/text/encoding.js';
import { otherHosts } from '../fleet/directory.js';
import { Inventory } from '../machines/inventory.js';
import { loadWorkspace } from '../workspace.js';
import { defineView } from './view.js';

const SEARCHED = { depth: 3, files: 500 };

export const planList = defineView({
  name: 'plan_list',
  description: "The files in the project's folder that look like plans, and the machines that a job could use.",
  input: z.strictObject({}),
  handle: async (_, call) => {
    const { session } = call;
    const workspace = loadWorkspace(session);
    const options = { cwd: session.cwd, deep: SEARCHED.depth, ignore: ['**/node_modules'], followSymbolicLinks: false };
    const files = workspace.file === undefined ? [] : await glob('**/*.{yaml,yml}', options);
    const inventory = new Inventory(session, workspace);
    const nameOf = async (typed: string): Promise<string> => (await inventory.findIfKnown(typed))?.name ?? typed;
    const own = await Promise.all((await inventory.names()).map((typed) => nameOf(typed).catch(() => typed)));
    const elsewhere = (await otherHosts(call).catch(() => [])).flatMap(({ name: host, machines }) =>
      machines.flatMap(({ name, agents }) => (session.sees(name, agents) ? `${host}/${name}` : [])),
    );
    return {
      plans: files
        .sort()
        .slice(0, SEARCHED.files)
        .filter((file) => looksLikePlan(join(session.cwd, file))),
      machines: [...own, ...elsewhere],
    };
  },
});

function looksLikePlan(file: string): boolean {
  try {
    return (
      statSync(file).size <= DOCUMENT_LIMITS.bytes && /^(steps|checks) *:/m.test(decodeText(readFileSync(file), file))
    );
  } catch {
    return false;
  }
}
