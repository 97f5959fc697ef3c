/** Whole objects under keys with forward slashes. A reader sees an object's old bytes or its new ones, never a part. */
export interface ObjectStore {
  put(key: string, bytes: Buffer): Promise<void>;
  /** `undefined` when there is no such object. One of more than `limit` bytes is an error, and is not read. */
  get(key: string, limit: number): Promise<Buffer | undefined>;
  /** The names of the objects right under `folder`, sorted. */
  list(folder: string): Promise<string[]>;
}

export function tooLarge(key: string, limit: number): Error {
  return new Error(`${key} has more than ${limit} bytes`);
}
