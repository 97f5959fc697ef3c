// The pilot's part of a job's status. Its claim stands here, apart from the engine's verdict.
import { formatSpend, type Budget, type Spend } from './budget.js';
import { spendAt } from './log.js';
import { MODEL, type Claim, type PilotLog } from './records.js';
import type { TodoItem } from './todo.js';

export interface PilotStatus {
  flown_by: string;
  intent: string | null;
  claim: Claim | null;
  todo: TodoItem[];
  /** Absent for an attached pilot, whose model is not ours to meter. */
  spend?: Spend;
  budget?: Budget;
}

export function pilotStatusOf(log: PilotLog, now: number): PilotStatus | undefined {
  const { step, flown_by = MODEL, intent = null, claim = null, todo, budget } = log;
  const metered = (!step?.attached || log.spend.turns > 0) && { spend: spendAt(log, now), budget };
  return step && { flown_by, intent, claim, todo: todo.items, ...metered };
}

export function formatPilot({ claim, todo, spend, budget }: PilotStatus): string[] {
  const done = todo.filter(({ state }) => state === 'done').length;
  return [
    claim && `The pilot's claim, which is no verdict: ${claim.text}`,
    todo.length > 0 && `TODO: ${done} of ${todo.length} done.`,
    spend && budget && `Spent: ${formatSpend(spend, budget)}.`,
  ].filter((line) => typeof line === 'string');
}
