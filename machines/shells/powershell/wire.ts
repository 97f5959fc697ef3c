// What passes between the host and the agent: lines of ASCII, which no code page or console can alter.
import { readFileSync } from 'node:fs';

export type Fields = Record<string, string | number | boolean | Buffer | undefined>;

const REPLY = /^checkride ((?:\w+:[\w+/=]* )*)\.\r?$/;
const scripts = new Map<string, string>();

/** One of the files in ./scripts, without its comments. */
export function script(name: string): string {
  let text = scripts.get(name);
  if (text === undefined) {
    text = readFileSync(new URL(`./scripts/${name}.ps1`, import.meta.url), 'utf8').replace(/^ *#.*\n/gm, '');
    scripts.set(name, text);
  }
  return text;
}

export function writeLine(fields: Fields): string {
  const encode = (value: Fields[string]): string =>
    (Buffer.isBuffer(value) ? value : Buffer.from(String(value))).toString('base64');
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return `${given.map(([name, value]) => `${name}:${encode(value)} `).join('')}.\n`;
}

export class Reply {
  private constructor(private readonly fields: Map<string, string>) {}

  /** Any other line is noise, such as a login script's greeting. */
  static from(line: string): Reply | undefined {
    const fields = REPLY.exec(line)?.[1]?.split(' ');
    return fields && new Reply(new Map(fields.map((field) => field.split(':') as [string, string])));
  }

  bytes(name: string): Buffer {
    return Buffer.from(this.fields.get(name) ?? '', 'base64');
  }

  text(name: string): string {
    return this.bytes(name).toString();
  }

  flag(name: string): boolean {
    return this.text(name) === '1';
  }
}
