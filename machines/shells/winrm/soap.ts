// The envelopes of the remote shell protocol (MS-WSMV 3.1.4), and what is read from their replies.
import { randomUUID } from 'node:crypto';
import { malformed, WinRmError } from './errors.js';
import { escapeXml, findAll, parseXml, textOf, type Element } from './xml.js';

const SOAP = 'http://www.w3.org/2003/05/soap-envelope';
const ADDRESSING = 'http://schemas.xmlsoap.org/ws/2004/08/addressing';
const TRANSFER = 'http://schemas.xmlsoap.org/ws/2004/09/transfer';
const WSMAN = 'http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd';
const WSMAN_FAULT = 'http://schemas.microsoft.com/wbem/wsman/1/wsmanfault';
const WMI_ERROR = 'http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/MSFT_WmiError';
export const SHELL = 'http://schemas.microsoft.com/wbem/wsman/1/windows/shell';

/** The limit of the oldest hosts, which every later one accepts. */
const ENVELOPE_BYTES = 153_600;

export interface Request {
  action: 'Create' | 'Command' | 'Send' | 'Receive' | 'Signal' | 'Delete';
  shellId?: string;
  options?: Record<string, string>;
  body?: string;
}

export interface Envelope {
  id: string;
  xml: string;
}

export interface Received {
  stdout: Buffer;
  stderr: Buffer;
  /** Signed, and present once the command has ended. */
  exitCode?: number;
}

export function writeEnvelope(url: string, timeoutMs: number, { action, shellId, options, body }: Request): Envelope {
  const id = `uuid:${randomUUID().toUpperCase()}`;
  const must = 's:mustUnderstand="true"';
  const optionList = Object.entries(options ?? {}).map(
    ([name, value]) => `<w:Option Name="${name}">${value}</w:Option>`,
  );
  const headers = [
    `<a:To>${escapeXml(url)}</a:To>`,
    `<a:ReplyTo><a:Address ${must}>${ADDRESSING}/role/anonymous</a:Address></a:ReplyTo>`,
    `<a:Action ${must}>${action === 'Create' || action === 'Delete' ? TRANSFER : SHELL}/${action}</a:Action>`,
    `<a:MessageID>${id}</a:MessageID>`,
    `<w:ResourceURI ${must}>${SHELL}/cmd</w:ResourceURI>`,
    `<w:MaxEnvelopeSize ${must}>${ENVELOPE_BYTES}</w:MaxEnvelopeSize>`,
    `<w:Locale xml:lang="en-US" s:mustUnderstand="false"/>`,
    `<w:OperationTimeout>PT${timeoutMs / 1000}S</w:OperationTimeout>`,
    shellId ? `<w:SelectorSet><w:Selector Name="ShellId">${escapeXml(shellId)}</w:Selector></w:SelectorSet>` : '',
    options ? `<w:OptionSet>${optionList.join('')}</w:OptionSet>` : '',
  ];
  const namespaces = `xmlns:s="${SOAP}" xmlns:a="${ADDRESSING}" xmlns:w="${WSMAN}" xmlns:rsp="${SHELL}"`;
  return {
    id,
    xml: `<s:Envelope ${namespaces}><s:Header>${headers.join('')}</s:Header><s:Body>${body ?? ''}</s:Body></s:Envelope>`,
  };
}

/** The body of the reply to the request `id`. A fault is thrown. */
export function readReply(xml: string, id: string): Element {
  const envelope = parseXml(xml);
  const [body] = findAll(envelope, SOAP, 'Body');
  if (!body) throw malformed('it is not a SOAP envelope');
  const [fault] = findAll(body, SOAP, 'Fault');
  // A fault that is raised before the request is read relates to nothing.
  const relatesTo = textOf(envelope, ADDRESSING, 'RelatesTo') ?? (fault ? id : '');
  if (relatesTo.toLowerCase() !== id.toLowerCase()) throw malformed('it answers another request');
  if (fault) throw readFault(fault);
  return body;
}

export function readShellId(body: Element): string {
  const selector = findAll(body, WSMAN, 'Selector').find((element) => element.getAttribute('Name') === 'ShellId');
  const id = selector?.textContent?.trim() ?? textOf(body, SHELL, 'ShellId');
  if (!id) throw malformed('it names no shell');
  return id;
}

export function readCommandId(body: Element): string {
  const id = textOf(body, SHELL, 'CommandId');
  if (!id) throw malformed('it names no command');
  return id;
}

export function readReceived(body: Element): Received {
  const streams = findAll(body, SHELL, 'Stream');
  const bytesOf = (name: string): Buffer =>
    Buffer.concat(
      streams
        .filter((stream) => stream.getAttribute('Name') === name)
        .map((stream) => Buffer.from(stream.textContent ?? '', 'base64')),
    );
  const output = { stdout: bytesOf('stdout'), stderr: bytesOf('stderr') };
  const done = findAll(body, SHELL, 'CommandState').find((state) => state.getAttribute('State')?.endsWith('/Done'));
  if (!done) return output;
  const code = textOf(done, SHELL, 'ExitCode') ?? '';
  if (!/^-?\d{1,10}$/.test(code)) throw malformed('it ends a command with no exit code');
  return { ...output, exitCode: Number(code) | 0 };
}

function readFault(fault: Element): WinRmError {
  const number =
    findAll(fault, WSMAN_FAULT, 'WSManFault')[0]?.getAttribute('Code') ?? textOf(fault, WMI_ERROR, 'error_Code');
  const code = number && /^-?\d{1,10}$/.test(number) ? Number(number) >>> 0 : undefined;
  const text =
    textOf(fault, WSMAN_FAULT, 'Message') || textOf(fault, WMI_ERROR, 'Message') || textOf(fault, SOAP, 'Text');
  const label = code === undefined ? 'a fault' : `fault ${code} (0x${code.toString(16).toUpperCase()})`;
  return new WinRmError(
    'fault',
    `WinRM answered with ${label}: ${(text ?? '').replace(/\s+/g, ' ').slice(0, 1000)}`,
    code,
  );
}
