import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** `checkride mcp --http` on a free port of loopback. */
export async function serveOverHttp(project, args = []) {
  const child = project.cli(['mcp', '--http', '0', '--json', ...args]);
  const [line] = await once(createInterface({ input: child.stdout }), 'line');
  const { url, error } = JSON.parse(line);
  if (error) throw new Error(error.message);
  return { url, stop: () => (child.kill(), child.then(() => undefined)) };
}
