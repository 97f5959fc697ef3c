const FIRST_MS = 2000;
const BOOTING_MS = 20_000;
const LONGEST_MS = 120_000;

/**
 * How long a connection waits for the server's first byte. It starts short, because a hypervisor's NAT accepts a
 * connection before the guest listens. It ends long, because each one that is given up leaves a slow guest more to do.
 */
export class BannerWait {
  ms: number;

  constructor(private readonly leastMs = FIRST_MS) {
    this.ms = leastMs;
  }

  connected(): void {
    this.ms = this.leastMs;
  }

  /** A booting guest refuses many connections at once, which does not show that it is slow. */
  failed(afterMs: number): void {
    const limit = afterMs >= this.ms ? LONGEST_MS : Math.max(this.ms, BOOTING_MS);
    this.ms = Math.min(limit, this.ms * 1.5);
  }
}
