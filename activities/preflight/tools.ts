// The host's programs that the plan will run: that each is there and recent enough, and that KVM lets VirtualBox work.
import { release } from 'node:os';
import { execa } from 'execa';
import type { HostEnvironment } from '../../domain/machine.js';
import { allSteps } from '../../domain/plan/plan.js';
import { isOlder, kvmFinding, type PreflightFinding } from '../../domain/preflight.js';
import { readIfPresent } from '../../host/files.js';
import { environmentFor, findHostTool, findProgram, type HostTool } from '../../host/programs.js';
import { findQemu } from '../../machines/drivers/qemu/programs.js';
import { findVBoxManage } from '../../machines/drivers/virtualbox/index.js';
import type { JobRuntime } from '../job-runtime.js';
import type { Surveyed } from './survey.js';

interface Tool {
  find(environment: HostEnvironment): string | undefined;
  /** Older releases lack options that Checkride passes. */
  oldest?: string;
}

const onPath =
  (name: HostTool): Tool['find'] =>
  (environment) =>
    findHostTool(name, environment);

const TOOLS = {
  VirtualBox: { find: findVBoxManage, oldest: '7.0' },
  QEMU: { find: (environment) => findQemu('qemu-system-x86_64', environment), oldest: '6.0' },
  Vagrant: { find: onPath('vagrant') },
  Packer: { find: onPath('packer') },
  OpenTofu: { find: onPath('tofu') },
  podman: { find: onPath('podman') },
} satisfies Record<string, Tool>;

type ToolName = keyof typeof TOOLS;

const BY_KIND: Record<string, ToolName> = {
  virtualbox: 'VirtualBox',
  qemu: 'QEMU',
  podman: 'podman',
  vagrant: 'Vagrant',
  packer: 'Packer',
  opentofu: 'OpenTofu',
};
const QEMU_WITH_NETWORKS = '7.2';
const ANSWER_MS = 60_000;

export async function toolFindings(job: JobRuntime, machines: Surveyed[]): Promise<PreflightFinding[]> {
  const { plan, site } = job.spec;
  const actions = allSteps(plan).map(({ action }) => action);
  const kinds = machines.flatMap(({ spec }) => [spec.driver?.kind, spec.vagrant && 'vagrant', spec.vagrant?.provider]);
  const names = new Set([...kinds, ...actions.map(({ kind }) => kind)].flatMap((kind) => BY_KIND[kind ?? ''] ?? []));
  const hasNetworks = machines.some(({ spec, details }) => spec.driver?.kind === 'qemu' && details.networks);
  const bootsVirtualBox = machines.some(
    ({ spec, willBoot }) => willBoot && (spec.vagrant?.provider ?? spec.driver?.kind) === 'virtualbox',
  );
  const unloadsKvm = actions.some((action) => action.kind === 'kvm' && action.command === 'unload');

  const findings: PreflightFinding[] = [];
  for (const name of names) {
    const tool: Tool = TOOLS[name];
    const oldest = name === 'QEMU' && hasNetworks ? QEMU_WITH_NETWORKS : tool.oldest;
    const program = await Promise.resolve(site.environment)
      .then((environment) => tool.find(environment))
      .catch(() => undefined);
    if (program === undefined) {
      findings.push({ text: `${name} was not found. Install it, or add it to PATH.`, isRepeated: true });
      continue;
    }
    // The last match, because a launcher may print a warning that names the kernel's version first.
    const version =
      oldest &&
      (await ask(program, ['--version'], site.environment))
        .match(/^(?:\D*version )?\d+\.\d+\.\d+/gm)
        ?.at(-1)
        ?.replace(/^\D*/, '');
    if (version && isOlder(version, oldest))
      findings.push({ text: `${name} is at ${version}, and this job needs ${oldest}. Upgrade it.` });
    if (version && name === 'VirtualBox' && bootsVirtualBox && !unloadsKvm)
      findings.push(...(await kvmFindings(version, site.environment)));
  }
  return findings;
}

async function kvmFindings(virtualBox: string, environment: HostEnvironment): Promise<PreflightFinding[]> {
  const lsmod = findProgram('lsmod', environment, ['/usr/sbin', '/sbin']);
  const users = lsmod && /^kvm_(?:intel|amd) +\d+ +(\d+)/m.exec(await ask(lsmod, [], environment))?.[1];
  const takesAtLoad = readIfPresent('/sys/module/kvm/parameters/enable_virt_at_load')?.toString().trim() === 'Y';
  return kvmFinding({ users: users ? Number(users) : undefined, takesAtLoad, kernel: release(), virtualBox });
}

async function ask(program: string, args: string[], environment: HostEnvironment): Promise<string> {
  const options = { env: environmentFor(environment), extendEnv: false, reject: false, timeout: ANSWER_MS };
  return (await execa(program, args, { ...options, stdin: 'ignore' })).stdout;
}
