/** The hypervisor writes what passes to a file of this name in the machine's folder. */
export interface Tap {
  start(file: string): Promise<void>;
  /** Succeeds if it is not on. The file is whole afterwards. */
  stop(): Promise<void>;
}

/** Reads leave a running machine running and a paused one paused, so a crash in the middle has nothing to undo. */
export interface Debugger {
  /** By lower-case name, in hexadecimal. */
  registers(cpu: number): Promise<Record<string, string>>;
  /** `address` is physical. */
  memory(address: number, bytes: number): Promise<Buffer>;
  /** Writes pcap. Adapters count from 1. */
  network(adapter: number): Tap;
  /** Writes WAV, 16-bit mono. */
  audio(): Tap;
}
