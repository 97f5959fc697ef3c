import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cacheFolder } from '../../host/cache.js';
import { findProgram } from '../../host/programs.js';

/** The one on PATH, or the one that the tests' set-up took from conda-forge. */
export function findPowerShell() {
  const cached = join(cacheFolder(), 'powershell/powershell/pwsh');
  const found = findProgram('pwsh', process.env) ?? (existsSync(cached) ? cached : undefined);
  if (!found) throw new Error('PowerShell is missing. `npm test` installs it.');
  return found;
}

/** Runs one of the tests' own scripts in plain PowerShell, and returns what it printed. */
export function runPowerShell(script, env = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'checkride-pwsh-'));
  try {
    writeFileSync(join(folder, 'test.ps1'), script);
    const quiet = {
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
      HOME: folder,
      PATH: '/usr/bin:/bin',
    };
    const args = ['-NoProfile', '-NonInteractive', '-File', 'test.ps1'];
    return execFileSync(findPowerShell(), args, { cwd: folder, env: { ...quiet, ...env }, encoding: 'utf8' });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
