import { spawn } from 'node:child_process';
import { within } from './waiting.js';

// An opener that is still running by then has become the browser.
const OPENING_MS = 1500;

/** Says whether a browser took the address, which is not made on a host that has none. */
export async function openInBrowser(address: () => string, variables: NodeJS.ProcessEnv): Promise<boolean> {
  const [program, ...args] = openerOf(variables);
  if (program === undefined) return false;
  const child = spawn(program, [...args, address()], { env: variables, detached: true, stdio: 'ignore' });
  child.unref();
  const ended = new Promise<boolean>((resolve) =>
    child.on('error', () => resolve(false)).on('exit', (code) => resolve(code === 0)),
  );
  return (await within(OPENING_MS, ended)) ?? true;
}

function openerOf({ BROWSER, DISPLAY, WAYLAND_DISPLAY }: NodeJS.ProcessEnv): string[] {
  if (BROWSER) return [BROWSER];
  if (process.platform === 'darwin') return ['open'];
  if (process.platform === 'win32') return ['rundll32', 'url.dll,FileProtocolHandler'];
  return DISPLAY || WAYLAND_DISPLAY ? ['xdg-open'] : [];
}
