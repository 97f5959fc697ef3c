import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { findProgram } from '../../dist/host/primitives/programs.js';

/** Opens a file in Chromium with no network. `work` also gets all that the page asked for, logged or put in a dialog. */
export async function inBrowser(file, work, options = {}) {
  const executablePath = findProgram('chromium', process.env);
  if (!executablePath) throw new Error('These tests need chromium on PATH.');
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  try {
    const page = await browser.newPage({ offline: true, ...options });
    const mishaps = [];
    page.on('request', (request) => /^(file|data):/.test(request.url()) || mishaps.push(request.url()));
    page
      .on('console', (message) => mishaps.push(message.text()))
      .on('pageerror', (error) => mishaps.push(error.message));
    page.on('dialog', (dialog) => (mishaps.push(dialog.message()), dialog.dismiss()));
    await page.goto(pathToFileURL(file).href);
    return await work(page, mishaps);
  } finally {
    await browser.close();
  }
}
