import type { Command } from 'commander';
import { addAccessCommands } from './access-commands.js';
import { addDashboardCommand } from './dashboard-command.js';
import { addEvidenceCommands } from './evidence-commands.js';
import { addFleetCommands } from './fleet-commands.js';
import { addHookCommands } from './hook-commands.js';
import { addInspectCommand } from './inspect-command.js';
import { addInstallCommands } from './install-commands.js';
import { addJobCommands } from './job-commands.js';
import { addMcpCommand } from './mcp-command.js';
import { addReplayCommands } from './replay-commands.js';
import { addScheduleCommands } from './schedule-commands.js';
import { addServiceCommands } from './service-commands.js';
import { addSetupCommands } from './setup-commands.js';
import { addToolCommands } from './tool-commands.js';

export function addCommands(program: Command): void {
  addInstallCommands(program);
  addSetupCommands(program);
  addDashboardCommand(program);
  addJobCommands(program);
  addInspectCommand(program);
  addEvidenceCommands(program);
  addScheduleCommands(program);
  addServiceCommands(program);
  addFleetCommands(program);
  addReplayCommands(program);
  addMcpCommand(program);
  addToolCommands(program);
  addHookCommands(program);
  addAccessCommands(program);
}
