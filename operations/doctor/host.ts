import { statfsSync, statSync } from 'node:fs';
import { execa } from 'execa';
import { examine, fine, type Finding, type Verdict } from '../../domain/machine/finding.js';
import { formatBytes } from '../../domain/text/format.js';
import { loadRuntimes } from '../../machines/providers/index.js';
import { findTemporalCli } from '../../temporal/cli-program.js';
import { usesCluster } from '../../temporal/target.js';
import type { Session } from '../session.js';
import { examineReplica } from './replica.js';
import { examineTesseract } from './screen.js';
import { examineEncoder } from './video.js';

const LOW_DISK_BYTES = 2 * 1024 ** 3;
const OLDEST_NODE = '20.19.0';

export async function examineHost(session: Session): Promise<Finding[]> {
  return Promise.all([
    examine('node', 'Reinstall Node.js.', node),
    examine('home', 'Set CHECKRIDE_HOME to a folder that you can write.', () => home(session)),
    examine('temporal', 'Point CHECKRIDE_TEMPORAL_CLI at a working Temporal CLI, or unset it.', () =>
      temporal(session),
    ),
    examine('engine', `Run "checkride down", then "checkride up". The logs are in ${session.home.path('logs')}.`, () =>
      engine(session),
    ),
    ...[...(await loadRuntimes()).values()].flatMap((runtime) => runtime.examine?.(session.environment) ?? []),
    examineTesseract(session),
    examineEncoder(session),
    ...examineReplica(session),
  ]);
}

function node(): Verdict {
  const isRecent = process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0;
  return isRecent
    ? fine(process.version)
    : { level: 'error', detail: `${process.version} is too old`, fix: `Install Node.js ${OLDEST_NODE} or later.` };
}

function home({ home: { root, hostId } }: Session): Verdict {
  const { bavail, bsize } = statfsSync(root);
  const detail = `${root} (host ${hostId}), ${formatBytes(bavail * bsize)} free`;
  if (bavail * bsize < LOW_DISK_BYTES)
    return { level: 'warning', detail, fix: 'Free some space, or set CHECKRIDE_HOME to a larger disk.' };
  const isShared = process.platform !== 'win32' && (statSync(root).mode & 0o077) !== 0;
  return isShared
    ? { level: 'warning', detail: `other users can list ${root}`, fix: `chmod 700 ${JSON.stringify(root)}` }
    : fine(detail);
}

async function temporal({ variables }: Session): Promise<Verdict> {
  if (usesCluster(variables)) return fine('the TEMPORAL_* variables name a cluster, so no local server is needed');
  const program = findTemporalCli(variables);
  if (program === undefined)
    return {
      level: 'warning',
      detail: 'the Temporal CLI is not installed yet',
      fix: 'Run "checkride up", which installs it.',
    };
  const { stdout } = await execa(program, ['--version'], { timeout: 20_000 });
  return fine(`${program} (${/Server [\w.]+/.exec(stdout)?.[0] ?? stdout})`);
}

async function engine({ engine: own, home: { root } }: Session): Promise<Verdict> {
  if (own.pids.supervisor === null)
    return {
      level: 'warning',
      detail: 'not running, so no job is moving',
      fix: 'Run "checkride up". Starting a job does that too.',
    };
  const client = await own.client();
  const version = await client?.ping(5000);
  if (version && own.state === 'up') return fine(`running; Temporal ${version} at ${client?.target.options.address}`);
  return {
    level: 'warning',
    detail: `the ${version ? 'worker' : 'server'} is not up`,
    fix: `Wait a few seconds. If it stays down, read the logs under ${root}.`,
  };
}
