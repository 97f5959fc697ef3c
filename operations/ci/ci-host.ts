// The tools for the machine that the settings name as the CI host.
import { z } from 'zod';
import { badInput, isKind } from '../../domain/errors.js';
import { commandText, integer, oneOrMany, timeLimit } from '../../domain/schema/fields.js';
import { programName, type CiSettings } from '../../domain/settings/host-programs.js';
import { commandOptions } from '../../domain/steps/commands/schemas.js';
import { formatBytes, printable } from '../../domain/text/format.js';
import type { Call } from '../call.js';
import { callDirect, direct } from '../machines/direct.js';
import { defineOperation, type Operation } from '../operation.js';
import { formatTable } from '../table.js';
import { loadWorkspace } from '../workspace.js';
import { probeMachine } from './probe.js';

interface Finding {
  name: string;
  passed: boolean;
  actual: string;
}

const GIB = 1024 ** 3;
const FACTS = `printf 'hostname %s\\nuser %s\\nsystem %s\\n' "$(uname -n)" "$(id -un)" "$(uname -srm)"
df -Pk . | { read -r _ && read -r _ _ _ free _ && echo "free_kib $free"; }
for tool in $TOOLS; do echo "tool:$tool $(command -v "$tool")"; done`;

const ciCheck = defineOperation({
  name: 'ci_check',
  toolset: 'ci',
  effect: 'read',
  description: 'Log in to the CI host, and say who and what it is and how much disk is free.',
  input: z.strictObject({}),
  handle: async (_, call) => {
    const { machine } = hostOf(call);
    const facts = await factsOf(call, machine, []);
    if (typeof facts === 'string') return { machine, reachable: false, problem: facts };
    const [hostname, user, system] = ['hostname', 'user', 'system'].map((fact) => facts.get(fact));
    return { machine, reachable: true, hostname, user, system, free_disk_bytes: freeBytes(facts) };
  },
  format: (host) =>
    printable(
      host.reachable
        ? `${host.machine} answers: ${host.user}@${host.hostname}, ${host.system}, ${formatBytes(host.free_disk_bytes ?? 0)} free.`
        : `${host.machine} does not answer. ${host.problem}`,
    ),
  standing: ({ reachable }) => (reachable ? 'ok' : 'failed'),
});

const ciPreflight = defineOperation({
  name: 'ci_preflight',
  toolset: 'ci',
  effect: 'read',
  description: 'Check that the CI host answers and has the programs and the free disk that the settings ask for.',
  input: z.strictObject({
    tools: oneOrMany(programName)
      .refine((names) => names.length <= 100, 'has more than the limit of 100.')
      .optional()
      .describe('More programs to look for'),
    free_disk_gib: integer(0, 1_000_000).optional(),
  }),
  handle: async (input, call) => {
    const { machine, ...settings } = hostOf(call);
    const tools = [...new Set([...settings.tools, ...(input.tools ?? [])])];
    const facts = await factsOf(call, machine, tools);
    const findings =
      typeof facts === 'string'
        ? [{ name: 'login', passed: false, actual: facts }]
        : findingsOf(facts, tools, input.free_disk_gib ?? settings.free_disk_gib);
    return { machine, ready: findings.every(({ passed }) => passed), findings };
  },
  format: ({ machine, ready, findings }) => {
    const rows = findings.map(({ name, passed, actual }) => [name, passed ? 'ok' : 'FAILED', actual]);
    return `${formatTable(['CHECK', 'RESULT', 'FOUND'], rows)}\n${printable(machine)} is ${ready ? '' : 'not '}ready.`;
  },
  standing: ({ ready }) => (ready ? 'ok' : 'failed'),
});

const ciRun = defineOperation({
  ...direct,
  name: 'ci_run',
  toolset: 'ci',
  effect: 'destroy',
  description: 'Run a command on the CI host, once. Returns exit_code and output, or after 45 s a job_id to follow.',
  input: z.strictObject({
    command: commandText,
    ...commandOptions,
    timeout: timeLimit.optional().describe('Kill it after this long, such as 90s or 3h'),
  }),
  handle: ({ timeout, ...run }, call) =>
    callDirect(call, { tool: 'ci_run', vm_name: hostOf(call).machine, timeout, action: { kind: 'run', ...run } }),
});

export const CI_HOST_TOOLS: Operation[] = [ciCheck, ciPreflight, ciRun];

function hostOf({ session }: Call): CiSettings & { machine: string } {
  const { ci } = loadWorkspace(session).settings;
  if (ci.machine !== undefined) return { ...ci, machine: ci.machine };
  throw badInput('There is no CI host. Name a machine in checkride.yaml, as "ci: { machine: NAME }".');
}

/** The host's facts, or why it could not be asked. */
async function factsOf(call: Call, machine: string, tools: string[]): Promise<Map<string, string> | string> {
  try {
    const output = await probeMachine(call, machine, { script: FACTS, env: { TOOLS: tools.join(' ') } });
    return new Map(output.split('\n').map((line) => [line.split(' ', 1)[0] ?? '', line.slice(line.indexOf(' ') + 1)]));
  } catch (error) {
    if (isKind(error, 'unreachable') || isKind(error, 'machine')) return (error as Error).message;
    throw error;
  }
}

function findingsOf(facts: Map<string, string>, tools: string[], wantedGib: number | undefined): Finding[] {
  const free = freeBytes(facts);
  const paths = tools.map((name) => [name, facts.get(`tool:${name}`)] as const);
  return [
    { name: 'login', passed: true, actual: `${facts.get('user')}@${facts.get('hostname')}` },
    ...paths.map(([name, path]) => ({ name, passed: Boolean(path), actual: path || 'not on PATH' })),
    ...(wantedGib === undefined
      ? []
      : [{ name: `${wantedGib} GiB free`, passed: free >= wantedGib * GIB, actual: formatBytes(free) }]),
  ];
}

function freeBytes(facts: Map<string, string>): number {
  return (Number(facts.get('free_kib')) || 0) * 1024;
}
