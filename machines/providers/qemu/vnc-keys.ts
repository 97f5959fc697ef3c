// Sends typed keys through QEMU's VNC socket, at 12 bytes an event. QMP takes 70, and reads them one at a time.
import { on } from 'node:events';
import type { Socket } from 'node:net';
import { noAnswer } from '../../../domain/errors.js';
import { ALT_GR, type Key } from '../../../domain/screen/layouts.js';
import { within } from '../../../host/primitives/waiting.js';
import type { KeyEvent } from '../../driver.js';
import { connectAnywhere } from './unix-socket.js';

const ANSWER_MS = 20_000;
/** QEMU keeps a copy of the screen up to date for as long as it has a client. */
const IDLE_MS = 1000;
const LEFT_CTRL = 0x1d;
const VERSION = 'RFB 003.008\n';
const NO_AUTHENTICATION = 1;
const SHARED = 1;
/** SetEncodings with only QEMU's extended key event (-258). Its answer shows that all before it has been taken. */
const RECEIPT = { request: Buffer.from('02000001fffffefe', 'hex'), bytes: 16 };

/** QEMU's number for a key: the scan code, with the top bit in the place of the prefix E0. */
export const keyNumber = (key: Key): number => (key > 0xff ? 0x80 | (key & 0x7f) : key);

export class VncKeys {
  private connection?: Connection;
  private idleTimer?: NodeJS.Timeout;

  constructor(
    private readonly socketPath: string,
    private readonly machine: string,
  ) {}

  /** False if nothing was sent, because these events do not suit VNC or it cannot be reached. */
  async trySend(events: KeyEvent[]): Promise<boolean> {
    if (!arePlainStrokes(events)) return false;
    clearTimeout(this.idleTimer);
    if (!this.connection?.isOpen) {
      this.connection = new Connection(this.socketPath);
      if (!(await this.connection.attempt((link) => link.greet()))) return false;
    }
    const message = Buffer.concat([...events.map(messageOf), RECEIPT.request]);
    if (!(await this.connection.attempt((link) => link.exchange(message, RECEIPT.bytes))))
      throw noAnswer(`The QEMU of "${this.machine}" did not confirm the keys.`);
    this.idleTimer = setTimeout(() => this.connection?.close(), IDLE_MS).unref();
    return true;
  }
}

/**
 * The VNC server keeps its own list of held keys: it drops the release of any other, lets go of them when its client
 * leaves, and takes Ctrl+Alt+digit for itself. So it gets only keys that go down and up again, and no Ctrl.
 */
function arePlainStrokes(events: KeyEvent[]): boolean {
  const held = new Set<Key>();
  for (const { key, down } of events) {
    if (key === LEFT_CTRL || (key > 0xff && key !== ALT_GR) || held.has(key) === down) return false;
    held[down ? 'add' : 'delete'](key);
  }
  return held.size === 0;
}

/** QEMU's extended key event, with no keysym. */
function messageOf({ key, down }: KeyEvent): Buffer {
  return Buffer.from([255, 0, 0, Number(down), 0, 0, 0, 0, 0, 0, 0, keyNumber(key)]);
}

class Connection {
  private readonly socket: Socket;
  private readonly chunks: AsyncIterator<Buffer[], undefined>;
  private unread = Buffer.alloc(0);

  constructor(path: string) {
    this.socket = connectAnywhere(path).unref();
    this.socket.on('error', () => undefined).on('close', () => this.socket.emit('error', new Error('closed')));
    this.chunks = on(this.socket, 'data') as AsyncIterator<Buffer[], undefined>;
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  /** Says whether `talk` came to its end in time. If not, the connection is closed. */
  async attempt(talk: (connection: Connection) => Promise<unknown>): Promise<boolean> {
    const ended = talk(this).then(
      () => true,
      () => false,
    );
    if (await within(ANSWER_MS, ended)) return true;
    this.close();
    return false;
  }

  /** The handshake of RFC 6143, section 7.1 to 7.3. */
  async greet(): Promise<void> {
    await this.read(VERSION.length);
    await this.read((await this.exchange(Buffer.from(VERSION), 1)).readUInt8());
    await this.exchange(Buffer.from([NO_AUTHENTICATION]), 4);
    const nameLength = (await this.exchange(Buffer.from([SHARED]), 24)).readUInt32BE(20);
    await this.read(nameLength);
  }

  exchange(message: Buffer, answerBytes: number): Promise<Buffer> {
    this.socket.write(message);
    return this.read(answerBytes);
  }

  close(): void {
    this.socket.destroy();
  }

  private async read(bytes: number): Promise<Buffer> {
    while (this.unread.length < bytes) {
      const { value } = await this.chunks.next();
      if (!value) throw new Error('closed');
      this.unread = Buffer.concat([this.unread, ...value]);
    }
    const taken = this.unread.subarray(0, bytes);
    this.unread = this.unread.subarray(bytes);
    return taken;
  }
}
