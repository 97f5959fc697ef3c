/** The stream cipher that NTLM seals with. OpenSSL 3, and so Node, no longer offers it. */
export class Rc4 {
  private readonly box = Uint8Array.from({ length: 256 }, (_, index) => index);
  private i = 0;
  private j = 0;

  constructor(key: Buffer) {
    const { box } = this;
    for (let i = 0, j = 0; i < 256; i++) {
      const held = box[i] ?? 0;
      j = (j + held + key.readUInt8(i % key.length)) & 255;
      box[i] = box[j] ?? 0;
      box[j] = held;
    }
  }

  /** Encrypts or decrypts, going on from where the last call left the stream. */
  apply(input: Buffer): Buffer {
    const { box } = this;
    const output = Buffer.allocUnsafe(input.length);
    let { i, j } = this;
    for (let at = 0; at < input.length; at++) {
      i = (i + 1) & 255;
      const first = box[i] ?? 0;
      j = (j + first) & 255;
      const second = box[j] ?? 0;
      box[i] = second;
      box[j] = first;
      output[at] = (input[at] ?? 0) ^ (box[(first + second) & 255] ?? 0);
    }
    this.i = i;
    this.j = j;
    return output;
  }
}
