// The mechanic's tools. Each that acts is one member of the action union, and takes its input from that schema.
import { z } from 'zod';
import { actionSchemas, type Action, type ActionKind } from '../steps/index.js';
import { duration, exactlyOne, text, timeLimit } from '../schema/fields.js';
import { defineTool, type PilotTool } from '../pilot/tool.js';
import { CREW_TOOLS } from '../pilot/tools.js';

interface Infrastructure {
  description: string;
  /** It names no machine of the job. */
  isOnHost?: boolean;
  /** Fields that are a plan's to set. */
  without?: string[];
}

/** All that a model may do as a mechanic. Nothing here runs a command of its choosing, in a guest or on the host. */
const INFRASTRUCTURE: Partial<Record<ActionKind, Infrastructure>> = {
  start: { description: 'Start a machine. Returns when its shell answers, unless "wait" is false.' },
  stop: { description: 'Shut a machine down. "force" cuts its power.' },
  reboot: { description: 'Reboot a machine, and wait until it is back.' },
  snapshot: { description: 'Take a snapshot of a machine.' },
  restore: { description: 'Put a machine back to a snapshot, by its name or id.' },
  delete_snapshot: { description: 'Delete a snapshot, by its name or id.' },
  create: {
    description:
      'Make one of the job\'s machines whose state is "absent", from one source. It is then off. "image" is one of the golden images.',
    without: ['hypervisor', 'ssh', 'winrm', 'guestcontrol', 'keyboard', 'disposable'],
  },
  configure: {
    description: "Change a machine's hardware. Lists add to what it has. Only forwards can change while it runs.",
  },
  insert: { description: 'Put an ISO of the project into an optical drive.' },
  eject: { description: 'Empty an optical drive.' },
  pause: { description: 'Freeze a running machine.' },
  resume: { description: 'Let a paused machine go on.' },
  reset: { description: "Press a machine's reset button." },
  delete: { description: "Cut a machine's power and move it to the trash." },
  recover: { description: 'Bring the newest version of a machine back from the trash.', without: ['id'] },
  vagrant: {
    description: 'Run Vagrant for one machine. "up" and "reload" never provision: call "provision" for that.',
  },
  packer: { description: 'Run one of the Packer builds that you were given.', isOnHost: true },
  opentofu: {
    description: 'Apply or destroy one of the OpenTofu stacks that you were given.',
    isOnHost: true,
    without: ['output', 'save'],
  },
  vagrantfile: {
    description:
      'Write the Vagrantfile in a folder of the project ("." is the project itself). With no content, read it.',
    isOnHost: true,
  },
};

const machine = text.optional().describe("One of the job's machines; needed if it has several");
const timeout = timeLimit.optional();

function toolOf(kind: ActionKind, { description, isOnHost, without = [] }: Infrastructure): PilotTool {
  const shape = Object.entries<z.ZodType>(actionSchemas[kind].shape);
  const fields = Object.fromEntries(shape.filter(([key]) => key !== 'kind' && !without.includes(key)));
  const input = z.strictObject({ ...(isOnHost ? {} : { machine }), timeout, ...fields });
  return defineTool(kind, description, input, (given) => {
    const { machine: name, timeout: limit, ...own } = given as { machine?: string; timeout?: string };
    // The whole action is held against its schema once more before it becomes a step.
    return { type: 'act', action: { ...own, kind } as Action, machine: name, timeout: limit };
  });
}

export const MECHANIC_TOOLS: PilotTool[] = [
  defineTool(
    'list_machines',
    "The job's machines, each with its state, snapshots and settings.",
    z.strictObject({}),
    () => ({
      type: 'machines',
    }),
  ),
  ...Object.entries(INFRASTRUCTURE).map(([kind, entry]) => toolOf(kind as ActionKind, entry)),
  defineTool(
    'wait_for',
    'Wait for one thing, at no cost in turns.',
    z
      .strictObject({
        shell: z.enum(['ready']).optional().describe("The machine's shell answers"),
        for: duration.optional().describe('This much time has passed, such as 30s'),
        timeout: timeout.describe('10m by default'),
        machine,
      })
      .superRefine(exactlyOne(['shell', 'for'])),
    ({ timeout: limit, machine: name, ...wait }) => ({
      type: 'act',
      action: { kind: 'wait', ...wait },
      machine: name,
      timeout: limit,
    }),
  ),
  ...CREW_TOOLS,
];
