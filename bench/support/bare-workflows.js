import { condition, defineQuery, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

const { stamp, run } = proxyActivities({ startToCloseTimeout: '1m' });
const { awaitFile } = proxyActivities({ startToCloseTimeout: '1h', heartbeatTimeout: '3s' });

export async function steps(count) {
  const stamps = [];
  for (let step = 0; step < count; step++) stamps.push(await stamp());
  return stamps;
}

export async function commands(login, command) {
  const stamps = [];
  let order;
  setHandler(defineQuery('status'), () => stamps.length);
  for (const word of ['go', 'stop']) setHandler(defineSignal(word), () => void (order = word));
  await condition(() => order);
  while (order === 'go') stamps.push(await run(login, command));
  return stamps;
}

export async function idle() {
  setHandler(defineQuery('status'), () => ({ status: 'IN_PROGRESS' }));
  await condition(() => false);
}

export async function recover(folder) {
  await awaitFile(folder);
  return stamp();
}
