import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureSystemPackages } from '../../dist/demo/system-packages.js';
import { cacheFolder } from '../../dist/host/primitives/cache.js';
import { findProgram } from '../../dist/host/primitives/programs.js';
import { ensureCondaPackages } from '../support/conda.js';

const VERSION = '7.6.6';
const CACHE_NAME = `powershell-${VERSION}`;

/** Keeps PowerShell off the network, and free of the host's ICU. */
export const QUIET = {
  POWERSHELL_TELEMETRY_OPTOUT: '1',
  POWERSHELL_UPDATECHECK: 'Off',
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
};

/** Installs what the stand-in for Windows is made of. */
export async function ensureWindowsHost(say) {
  await ensureSystemPackages(['gss-ntlmssp', 'python3-gssapi', 'python3-winrm', 'openssl'], say);
  if (!findPowerShell()) await ensureCondaPackages([`powershell=${VERSION}`], say);
}

export function findPowerShell() {
  return findProgram('pwsh', process.env, [join(cacheFolder(), CACHE_NAME, 'conda/powershell')]);
}

/** Runs one of the tests' own scripts in plain PowerShell, and returns what it printed. */
export function runPowerShell(script, env = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'checkride-pwsh-'));
  try {
    writeFileSync(join(folder, 'test.ps1'), script);
    const quiet = { ...QUIET, HOME: folder, PATH: '/usr/bin:/bin' };
    const args = ['-NoProfile', '-NonInteractive', '-File', 'test.ps1'];
    return execFileSync(findPowerShell(), args, { cwd: folder, env: { ...quiet, ...env }, encoding: 'utf8' });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
