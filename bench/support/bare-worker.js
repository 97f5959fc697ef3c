// Usage: bare-worker.js ADDRESS BUNDLE. A Temporal worker with nothing of Checkride, tuned for quick recovery.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { heartbeat, sleep } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';

const [address, codePath] = process.argv.slice(2);
const activities = {
  stamp: async () => Date.now(),
  async awaitFile(folder) {
    writeFileSync(join(folder, 'waiting'), '');
    for (; !existsSync(join(folder, 'go')); await sleep(50)) heartbeat();
  },
};

Runtime.install({ logger: new DefaultLogger('ERROR') });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue: 'bare',
  workflowBundle: { codePath },
  activities,
  stickyQueueScheduleToStartTimeout: '1s',
  maxHeartbeatThrottleInterval: '500ms',
});
await worker.run();
