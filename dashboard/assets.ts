// The page as the build left it beside this file.
import { readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import type { Context } from 'hono';
import { listIfPresent } from '../host/primitives/files.js';

const FOLDER = join(import.meta.dirname, 'web');
const TYPES: Record<string, string> = {
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

export function servePage(context: Context, status: 200 | 401): Response {
  return context.html(readFileSync(join(FOLDER, 'index.html'), 'utf8'), status);
}

export function serveAsset(context: Context, name: string): Response {
  const type = TYPES[extname(name)];
  if (!type || !listIfPresent(join(FOLDER, 'assets')).includes(name)) return context.text('Not found.', 404);
  context.header('Content-Type', type);
  // Its name holds the hash of its content.
  context.header('Cache-Control', 'max-age=31536000, immutable');
  return context.body(readFileSync(join(FOLDER, 'assets', name)));
}
