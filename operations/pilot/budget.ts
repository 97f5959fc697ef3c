import { badInput } from '../../domain/errors.js';
import {
  formatSpend,
  readBudget,
  renewal,
  spentParts,
  type Budget,
  type WrittenBudget,
} from '../../domain/pilot/budget.js';
import { spendAt } from '../../domain/pilot/log.js';
import type { PilotLog, PilotSite } from '../../domain/pilot/records.js';
import { NO_PRICES } from './site.js';

/** The new limits with which a job is resumed: those that were written, or as much again of whatever blocks it. */
export function budgetOnResume(
  log: PilotLog,
  site: PilotSite | undefined,
  { written, isBlocked }: { written?: WrittenBudget; isBlocked: boolean },
): Partial<Budget> | undefined {
  const spend = spendAt(log, Date.now());
  if (written === undefined) {
    const isSpent =
      site && isBlocked && log.step?.flying && !log.step.attached && spentParts(spend, log.budget).length > 0;
    return isSpent ? renewal(spend, log.budget, site.budget) : undefined;
  }
  if (!site) throw badInput('This job has no pilot, or has not started, so it has no budget to change.');
  if (written.usd !== undefined && !site.prices) throw badInput(NO_PRICES);
  const budget = { ...log.budget, ...readBudget(written) };
  const spent = spentParts(spend, budget);
  if (spent.length === 0) return readBudget(written);
  throw badInput(`That budget is spent already: ${formatSpend(spend, budget, spent)}. Give a higher one.`);
}
