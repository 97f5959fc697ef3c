// Whatever a peer sends, each parser gives a result or a WinRmError.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { frame, unframe } from '../../../../dist/machines/shells/winrm/framing.js';
import { decodeClixml, WinRmError } from '../../../../dist/machines/shells/winrm/index.js';
import { answerChallenge } from '../../../../dist/machines/shells/winrm/ntlm.js';
import { writeNegotiate } from '../../../../dist/machines/shells/winrm/ntlm-messages.js';
import {
  readCommandId,
  readReceived,
  readReply,
  readShellId,
  SHELL,
} from '../../../../dist/machines/shells/winrm/soap.js';
import { escapeXml } from '../../../../dist/machines/shells/winrm/xml.js';
import { challengeOf } from './challenge.js';

const SEEDED = { seed: 5985, numRuns: 500 };
const bytes = (constraints) => fc.uint8Array(constraints).map((array) => Buffer.from(array));

const envelope = (body) =>
  `<e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope" xmlns:r="${SHELL}"><e:Header><RelatesTo xmlns="http://schemas.xmlsoap.org/ws/2004/08/addressing">id</RelatesTo></e:Header><e:Body>${body}</e:Body></e:Envelope>`;
const state = (name, code) =>
  `<r:CommandState State="${SHELL}/CommandState/${name}"><r:ExitCode>${code}</r:ExitCode></r:CommandState>`;
const received = (body) => readReceived(readReply(envelope(body), 'id'));
const objects = (records) =>
  `<Objs Version="1.1.0.1" xmlns="http://schemas.microsoft.com/powershell/2004/04">${records}</Objs>`;

/** Random bytes seldom get past a parser's first check, so these are valid messages with pieces replaced. */
function damaged(valid) {
  const edit = fc.tuple(fc.nat(valid.length), fc.nat(6), bytes({ maxLength: 6 }));
  const apply = (message, [at, cut, insert]) =>
    Buffer.concat([message.subarray(0, at), insert, message.subarray(at + cut)]);
  const overwrite = (message, [at, , insert]) => apply(message, [at, insert.length, insert]);
  const edits = fc.array(edit, { minLength: 1, maxLength: 4 });
  return fc.oneof(
    edits.map((list) => list.reduce(apply, valid)),
    edits.map((list) => list.reduce(overwrite, valid)),
    fc.nat(valid.length).map((length) => valid.subarray(0, length)),
  );
}

describe('a damaged message gives a result or a clear error', () => {
  const reply = envelope(
    `<r:ShellId>1</r:ShellId><r:CommandId>2</r:CommandId><r:Stream Name="stdout">aGk=</r:Stream>${state('Done', 1)}`,
  );
  const readAll = (message) =>
    [readShellId, readCommandId, readReceived].map((read) => read(readReply(`${message}`, 'id')));
  test.each([
    [
      'NTLM',
      challengeOf(),
      (challenge) => answerChallenge({ user: 'a', password: 'b' }, { negotiate: writeNegotiate(), challenge }),
    ],
    ['framing', frame({ signature: Buffer.alloc(16), ciphertext: Buffer.alloc(40) }), unframe],
    ['SOAP', Buffer.from(reply), readAll],
  ])('%s', async (_, valid, parse) => {
    const outcomes = new Set();
    const property = fc.asyncProperty(damaged(valid), async (message) => {
      try {
        await parse(message);
        outcomes.add('result');
      } catch (error) {
        if (!(error instanceof WinRmError)) throw error;
        outcomes.add('error');
      }
    });
    await fc.assert(property, SEEDED);
    expect(outcomes).toEqual(new Set(['result', 'error']));
  });

  test('CLIXML', () => {
    const valid = Buffer.from(`#< CLIXML\r\n${objects('<S S="Error">a_x000A_</S><Obj S="progress"><MS/></Obj>')}`);
    const property = fc.property(
      damaged(valid),
      (message) => void expect(decodeClixml(`${message}`)).toBeTypeOf('string'),
    );
    fc.assert(property, SEEDED);
  });
});

describe('framing', () => {
  test('carries any ciphertext, even one that looks like framing', () => {
    const lookalike = fc.constantFrom(
      '--Encrypted Boundary--\r\n',
      ';Length=3\r\n',
      '\tContent-Type: application/octet-stream\r\n',
    );
    const ciphertext = fc.array(fc.oneof(bytes(), lookalike.map(Buffer.from))).map((pieces) => Buffer.concat(pieces));
    const sealed = fc.record({ signature: bytes({ minLength: 16, maxLength: 16 }), ciphertext });
    fc.assert(
      fc.property(sealed, (message) => void expect(unframe(frame(message))).toEqual({ ...message })),
      SEEDED,
    );
  });
});

describe('SOAP', () => {
  test('base64 that looks like a number stays base64', () => {
    expect(received('<r:Stream Name="stdout">0012</r:Stream>').stdout).toEqual(Buffer.from('0012', 'base64'));
  });

  test('only the Done state gives the exit code, and both spellings of one are the same', () => {
    expect(received(state('Running', 0)).exitCode).toBeUndefined();
    expect(received(state('Running', 0) + state('Done', 3221225477)).exitCode).toBe(-1073741819);
    expect(received(state('Done', -1073741819)).exitCode).toBe(-1073741819);
    expect(() => received(state('Done', ''))).toThrow('no exit code');
  });

  test('a reply to another request is refused', () => {
    expect(() => readReply(envelope(''), 'other')).toThrow('answers another request');
  });

  test('entities are never expanded', () => {
    expect(() => readReply(`<!DOCTYPE a [<!ENTITY x "y">]>${envelope('&x;')}`, 'id')).toThrow('document type');
    expect(() => readReply(envelope('&x;'), 'id')).toThrow('not well-formed');
  });

  test('deep nesting is read up to a limit, and refused past it', () => {
    const nested = (depth) => '<a>'.repeat(depth) + '</a>'.repeat(depth);
    expect(received(nested(9000)).stdout).toHaveLength(0);
    expect(() => received(nested(100_000))).toThrow('more than 20000 tags');
  });
});

describe('CLIXML', () => {
  test('any text survives its escaping', () => {
    const escape = (text) =>
      escapeXml(text.replace(/[^ -^`-~]/g, (unit) => `_x${unit.charCodeAt(0).toString(16).padStart(4, '0')}_`));
    const texts = fc.string({ unit: fc.oneof(fc.string({ unit: 'binary', maxLength: 1 }), fc.constant('_x000A_')) });
    const property = fc.property(texts, (text) => {
      expect(decodeClixml(`#< CLIXML\n${objects(`<S S="Error">${escape(text)}</S>`)}`)).toBe(text);
    });
    fc.assert(property, SEEDED);
  });

  test('two headers, plain text between, and streams in any case', () => {
    const stderr = `#< CLIXML\r\n#< CLIXML\r\nplain\n${objects('<S S="warning">w</S>')}${objects('<S S="error">e</S>')}`;
    expect(decodeClixml(stderr)).toBe('plain\nWARNING: w\ne');
  });
});
