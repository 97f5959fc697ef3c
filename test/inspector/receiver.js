// A webhook's receiver on loopback.
import { once } from 'node:events';
import { createServer } from 'node:http';

/** It answers with the statuses in `answers` first, and then with `otherwise`. */
export async function startReceiver() {
  const receiver = { requests: [], answers: [], otherwise: 200 };
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray()).toString();
    const status = receiver.answers.shift() ?? receiver.otherwise;
    receiver.requests.push({ path: request.url, headers: request.headers, raw, body: JSON.parse(raw), status });
    response.writeHead(status, status === 302 ? { location: '/elsewhere' } : {}).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(receiver, {
    url: `http://127.0.0.1:${server.address().port}`,
    about: (job) => receiver.requests.filter(({ body }) => body.data.job_id === job),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  });
}
