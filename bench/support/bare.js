import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

/** Bare workflows on the engine's own server, so that both sides of a ratio share its tuning and its load. */
export async function startBare(address, folder) {
  const bundle = join(folder, 'bare-bundle.js');
  const workflowsPath = join(import.meta.dirname, 'bare-workflows.js');
  writeFileSync(bundle, (await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') })).code);
  const startWorker = () =>
    spawn(process.execPath, [join(import.meta.dirname, 'bare-worker.js'), address, bundle], { stdio: 'inherit' });
  const client = new Client({ connection: await Connection.connect({ address }) });
  let worker = startWorker();
  return {
    start: (type, ...args) => client.workflow.start(type, { taskQueue: 'bare', workflowId: randomUUID(), args }),
    replaceWorker() {
      worker.kill('SIGKILL');
      worker = startWorker();
    },
    async stop() {
      worker.kill('SIGKILL');
      await client.connection.close();
    },
  };
}
