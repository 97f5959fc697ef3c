import { watch } from 'node:fs';
import { join } from 'node:path';
import { createParser } from 'eventsource-parser';

/** The dashboard's routes as a program with this token reaches them. */
export function apiOf(address, token = new URL(address).searchParams.get('token')) {
  const { origin } = new URL(address);
  const get = (path, { headers, ...init } = {}) =>
    fetch(origin + path, { ...init, headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers } });
  return {
    get,
    call: (name, input = {}, headers = {}) =>
      get(`/api/calls/${name}`, { method: 'POST', body: JSON.stringify(input), headers }),
    /** `events` grows until `close` is called, or `ended` settles. */
    async listen(topics, headers) {
      const closing = new AbortController();
      const path = `/api/live?topics=${encodeURIComponent(JSON.stringify(topics))}`;
      const { body } = await get(path, { headers, signal: closing.signal });
      const events = [];
      const parser = createParser({ onEvent: ({ id, data }) => events.push({ id, ...JSON.parse(data) }) });
      const sink = new WritableStream({ write: (text) => parser.feed(text) });
      const ended = body
        .pipeThrough(new TextDecoderStream())
        .pipeTo(sink)
        .catch(() => undefined);
      return { events, ended, close: () => closing.abort() };
    },
  };
}

/** Counts the pictures that anyone takes of a QEMU machine while `work` runs, by the file that QEMU writes for each. */
export async function countCaptures(home, key, work) {
  const names = new Set();
  const watcher = watch(join(home, 'machines', key), (_, name) => /^screen-.*\.ppm$/.test(name) && names.add(name));
  await work().finally(() => watcher.close());
  return names.size;
}
