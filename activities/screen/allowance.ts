/** Something that accrues with time up to a ceiling, and may be overdrawn by as much. */
export class Allowance {
  private left: number;
  private at = performance.now();

  constructor(private readonly rate: { perMs: number; most: number }) {
    this.left = rate.most;
  }

  spend(amount: number): void {
    this.left = Math.max(-this.rate.most, this.balance() - amount);
  }

  /** How long until something is left again. */
  waitMs(): number {
    return Math.max(0, -this.balance() / this.rate.perMs);
  }

  private balance(): number {
    const now = performance.now();
    this.left = Math.min(this.rate.most, this.left + (now - this.at) * this.rate.perMs);
    this.at = now;
    return this.left;
  }
}
