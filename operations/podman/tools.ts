// The `podman` toolset. Each tool asks the host's podman, or with `vm_name` the one inside that machine.
import { z } from 'zod';
import { milliseconds } from '../../domain/text/duration.js';
import { badInput, machineFault } from '../../domain/errors.js';
import { commandText, environment, flag, integer, text, timeLimit } from '../../domain/schema/fields.js';
import { containerName } from '../../domain/settings/host-programs.js';
import { writePosixScript } from '../../domain/scripts/posix.js';
import { makeStrict } from '../../domain/scripts/strict.js';
import { script as shellScript } from '../../machines/shells/posix/script-runner.js';
import { formatReference, parseTemplate } from '../../domain/text/template.js';
import { clip, clipStart, printable } from '../../domain/text/format.js';
import type { ActionOf } from '../../domain/steps/index.js';
import { callDirect, direct } from '../machines/direct.js';
import { defineOperation, type Operation } from '../operation.js';
import { formatFacts, formatTable } from '../table.js';
import { PodmanSite } from './site.js';

interface Listed {
  Id: string;
  Names: string[];
  Image: string;
  State: string;
  Status: string;
  Ports?: { host_ip?: string; host_port?: number; container_port?: number; protocol?: string }[] | null;
}

type Health = { Status?: string } | undefined;

interface Inspected {
  Id: string;
  Name: string;
  RestartCount: number;
  Config: { Labels?: Record<string, string> | null };
  /** podman 4.3 renamed `Healthcheck`. */
  State: {
    Status: string;
    ExitCode: number;
    StartedAt: string;
    OOMKilled: boolean;
    Health: Health;
    Healthcheck: Health;
  };
}

const CONTAINERS_SHOWN = 200;
const LOG_LENGTH = 24_000;
const UNIT_FACTS = { LoadState: 'load', ActiveState: 'active', SubState: 'sub', Result: 'result', MainPID: 'pid' };

const place = {
  vm_name: text.optional().describe('The machine in which podman runs; by default the host'),
  elevated: flag.optional().describe("With vm_name: root's containers, through sudo"),
};

const podmanPs = defineOperation({
  name: 'podman_ps',
  toolset: 'podman',
  effect: 'read',
  description: 'List the containers on the host or in a machine.',
  input: z.strictObject({ all: flag.optional().describe('Also those that do not run'), ...place }),
  handle: async ({ all, ...where }, call) => {
    const site = new PodmanSite(call, where);
    const listed = parse<Listed>(await site.ask(['podman', 'ps', '--format=json', ...(all ? ['--all'] : [])]));
    const open = listed.filter(({ Id, Names }) => !site.isClosed(Id, Names));
    const containers = open.slice(0, CONTAINERS_SHOWN).map(({ Id, Names, Image, State, Status, Ports }) => ({
      ...{ name: Names[0] ?? '', id: Id.slice(0, 12), image: Image, state: State, status: Status },
      ports: (Ports ?? []).map(
        (port) => `${port.host_ip || '*'}:${port.host_port} -> ${port.container_port}/${port.protocol}`,
      ),
      machine: site.machineOf(Id, Names) ?? null,
    }));
    return { containers, total: open.length };
  },
  format: ({ containers }) =>
    formatTable(
      ['NAME', 'STATE', 'IMAGE', 'PORTS', 'MACHINE'],
      containers.map((row) => [row.name, row.state, row.image, row.ports.join(', ') || '-', row.machine]),
      'No containers.',
    ),
});

const podmanLogs = defineOperation({
  name: 'podman_logs',
  toolset: 'podman',
  effect: 'read',
  description: "The end of a container's output.",
  input: z.strictObject({
    container: containerName,
    tail: integer(1, 5000).default(100).describe('How many lines'),
    since: timeLimit.optional().describe('Only the last so long, such as 10m'),
    timestamps: flag.optional(),
    ...place,
  }),
  handle: async ({ container, tail, since, timestamps, ...where }, call) => {
    const site = new PodmanSite(call, where);
    const { Id, Name } = await inspect(site, container);
    const flags = [...(since ? [`--since=${milliseconds(since)}ms`] : []), ...(timestamps ? ['--timestamps'] : [])];
    const log = await site.ask(['podman', 'logs', `--tail=${tail}`, ...flags, Id], { both: true });
    return { container: Name, log: clipStart(log, LOG_LENGTH), truncated: log.length > LOG_LENGTH };
  },
  format: ({ log }) => printable(log) || 'It has printed nothing.',
});

const podmanServiceStatus = defineOperation({
  name: 'podman_service_status',
  toolset: 'podman',
  effect: 'read',
  description:
    "A container's state and health, and with `service` a systemd unit inside it. With `service` alone: a unit where podman runs, such as a Quadlet.",
  input: z
    .strictObject({
      container: containerName.optional(),
      service: z
        .string()
        .regex(/^\w[\w.@:\\-]{0,254}$/, 'is not the name of a systemd unit.')
        .optional(),
      user: flag.optional().describe('The unit is one of systemctl --user'),
      ...place,
    })
    .refine(({ container, service }) => container ?? service, 'needs a "container", a "service" or both.'),
  handle: async ({ container, service, user, ...where }, call) => {
    const site = new PodmanSite(call, where);
    const found = container === undefined ? undefined : await inspect(site, container);
    const facts = found && factsOf(found);
    const isUp = facts === undefined || (facts.state === 'running' && (facts.health ?? 'healthy') === 'healthy');
    const unit =
      service && (facts?.state ?? 'running') === 'running' ? await unitOf(site, service, user, found?.Id) : null;
    return {
      up: isUp && (service === undefined || unit?.active === 'active'),
      container: facts ?? null,
      service: unit || null,
    };
  },
  format: ({ up, container, service }) => {
    const facts = [container, service].flatMap((part) => Object.entries(part ?? {}));
    return formatFacts([['up', up], ...facts]);
  },
});

const podmanExec = defineOperation({
  ...direct,
  name: 'podman_exec',
  toolset: 'podman',
  effect: 'destroy',
  description:
    'Run a shell command in a container, as vm_run does. On the host, the container must be a machine in checkride.yaml.',
  input: z.strictObject({
    container: containerName,
    command: commandText,
    env: environment.optional(),
    cwd: text.optional(),
    timeout: timeLimit.optional().describe('Stop waiting after this long, such as 90s or 3h'),
    ...place,
  }),
  handle: async ({ container, timeout, vm_name, elevated, ...run }, call) => {
    const tool = 'podman_exec';
    if (vm_name !== undefined)
      return callDirect(call, { tool, vm_name, timeout, action: { ...throughPodman(container, run), elevated } });
    const site = new PodmanSite(call, { elevated });
    const { Id, Name } = await inspect(site, container);
    const machine = site.machineOf(Id, [Name]);
    if (machine) return callDirect(call, { tool, vm_name: machine, timeout, action: { kind: 'run', ...run } });
    // A container may have the host's folders or its privileges, so the settings must name it as they do a host command.
    const fix = `A person can add it under "machines" in checkride.yaml, as "${Name}: { podman: ${Name} }".`;
    throw badInput(`The host's container "${Name}" is not a machine, so nothing was run. ${fix}`);
  },
});

export const PODMAN_TOOLS: Operation[] = [podmanPs, podmanExec, podmanLogs, podmanServiceStatus];

async function inspect(site: PodmanSite, container: string): Promise<Inspected> {
  const [found] = parse<Inspected>(await site.ask(['podman', 'container', 'inspect', container]));
  if (!found) throw badInput(`There is no container "${container}". podman_ps lists them.`);
  if (!site.isClosed(found.Id, [found.Name])) return found;
  const fix = 'Only a person can change that, under "agents" in checkride.yaml.';
  throw badInput(`"${container}" is closed to agents. ${fix}`);
}

function factsOf({ Name, State, RestartCount, Config }: Inspected) {
  return {
    container: Name,
    state: State.Status,
    health: (State.Health ?? State.Healthcheck)?.Status || null,
    started_at: State.StartedAt,
    exit_code: State.Status === 'exited' ? State.ExitCode : null,
    out_of_memory: State.OOMKilled,
    restarts: RestartCount,
    managed_by: Config.Labels?.PODMAN_SYSTEMD_UNIT ?? null,
  };
}

async function unitOf(
  site: PodmanSite,
  unit: string,
  user?: boolean,
  container?: string,
): Promise<Record<string, string>> {
  const properties = `--property=${Object.keys(UNIT_FACTS).join()}`;
  const show: [string, ...string[]] = ['systemctl', ...(user ? ['--user'] : []), 'show', properties, unit];
  const lines = (await site.ask(container ? ['podman', 'exec', container, ...show] : show)).split('\n');
  const valueOf = (key: string): string =>
    lines.find((line) => line.startsWith(`${key}=`))?.slice(key.length + 1) ?? '';
  return { unit, ...Object.fromEntries(Object.entries(UNIT_FACTS).map(([key, fact]) => [fact, valueOf(key)])) };
}

/** The command and its values travel as variables, which `--env NAME` hands on, so no secret is in an argument. */
function throughPodman(
  container: string,
  { command, cwd, env = {} }: Pick<ActionOf<'run'>, 'command' | 'cwd' | 'env'>,
): ActionOf<'run'> {
  const inner = { ...env };
  const parts = parseTemplate(command).map((part, index) => {
    if (typeof part === 'string') return part;
    inner[`CHECKRIDE_INNER_${index}`] = formatReference(part);
    return { variable: `CHECKRIDE_INNER_${index}` };
  });
  // Under a prefix, so that a PATH or HOME meant for the container is not podman's own.
  const carried = Object.entries(inner).map(([name, value]) => [`CHECKRIDE_ENV_${name}`, value] as const);
  const exports = Object.keys(inner).map((name) => `export ${name}="$CHECKRIDE_ENV_${name}"\n`);
  const flags = [...carried.map(([name]) => `--env ${name}`), ...(cwd ? ['--workdir "$CHECKRIDE_CWD"'] : [])];
  const script = `${exports.join('')}checkride_notes=/tmp/checkride-$$\n${shellScript('strict')}${makeStrict(writePosixScript(parts).text)}`;
  return {
    kind: 'run',
    command: ['podman exec', ...flags, container, 'sh -c "$CHECKRIDE_SCRIPT"'].join(' '),
    env: { ...Object.fromEntries(carried), CHECKRIDE_SCRIPT: script, ...(cwd && { CHECKRIDE_CWD: cwd }) },
  };
}

function parse<Item>(output: string): Item[] {
  try {
    return (JSON.parse(output) as Item[] | null) ?? [];
  } catch {
    throw machineFault(`podman did not answer in JSON: ${clip(printable(output), 200)}`);
  }
}
