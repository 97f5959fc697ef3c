import { connect, createServer } from 'node:net';

/** A loopback relay that a test can cut, as a network would. */
export async function startProxy(targetPort, { host = '127.0.0.1', port = 0 } = {}) {
  const sockets = new Set();
  const proxy = {
    isUp: true,
    /** Drops the connections once, after this many more bytes have passed. */
    cutAfter: Infinity,
    bytes: 0,
    hasConnections: () => sockets.size > 0,
    drop: () => sockets.forEach((socket) => socket.destroy()),
    stop: () => new Promise((resolve) => (proxy.drop(), server.close(resolve))),
  };
  const server = createServer({ noDelay: true }, (client) => {
    if (!proxy.isUp) return client.destroy();
    const target = connect({ port: targetPort, host: '127.0.0.1', noDelay: true });
    for (const [from, to] of [
      [client, target],
      [target, client],
    ]) {
      sockets.add(from);
      from.on('error', () => undefined).on('close', () => (sockets.delete(from), to.destroy()));
      from.pipe(to);
      from.on('data', ({ length }) => {
        proxy.bytes += length;
        if ((proxy.cutAfter -= length) > 0) return;
        proxy.cutAfter = Infinity;
        proxy.drop();
      });
    }
  });
  await new Promise((resolve) => server.listen(port, host, resolve));
  return Object.assign(proxy, { port: server.address().port });
}
