import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureSystemPackages } from '../../dist/demo/system-packages.js';
import { CheckrideError } from '../../dist/domain/errors.js';
import { cacheFolder, ensureCached } from '../../dist/host/cache.js';
import { findProgram } from '../../dist/host/programs.js';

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
  if (findPowerShell()) return;
  const micromamba = findProgram('micromamba', process.env);
  if (!micromamba)
    throw new CheckrideError(
      'host',
      'The tests need PowerShell 7. Put pwsh on PATH, or micromamba, which installs it.',
    );
  await ensureCached(CACHE_NAME, async (folder) => {
    say(`Installing PowerShell ${VERSION} from conda-forge…`);
    const source = ['--override-channels', '--channel', 'conda-forge', `powershell=${VERSION}`];
    execFileSync(micromamba, ['create', '--yes', '--quiet', '--prefix', join(folder, 'conda'), ...source], {
      stdio: 'inherit',
    });
  });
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
