// The file tools answer alike on every system. `home()` is where the guest's home folder really is.
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const AWKWARD = "-a b’'; $(exit 3) `x` [1] é";

export function fileTools(call, home) {
  test('files are written, listed, read and deleted under a name that looks like code', async () => {
    const [path, content] = [`${AWKWARD}/new/note.txt`, 'a😀{{vars.x}} $HOME\r\n'];
    expect(await call('file_mkdir', { path: `${AWKWARD}/empty` })).toMatchObject({ status: 'SUCCESS' });
    expect(await call('file_write', { path, content })).toMatchObject({ status: 'SUCCESS' });
    expect(readFileSync(join(home(), path), 'utf8')).toBe(content);

    const listed = await call('file_list', { path: AWKWARD, match: 'EMPTY' });
    expect(listed).toMatchObject({ total: 1, entries: [{ name: 'empty', type: 'folder' }] });
    const stat = await call('file_stat', { path });
    expect(stat).toMatchObject({ exists: true, type: 'file', bytes: Buffer.byteLength(content) });
    expect(Math.abs(Date.parse(stat.modified) - Date.now())).toBeLessThan(120_000);
    expect(await call('file_read', { path, bytes: 4 })).toMatchObject({ content: 'a', next_offset: 1 });
    expect(await call('file_read', { path, offset: 1 })).toMatchObject({ content: content.slice(1) });

    mkdirSync(join(home(), 'outside'));
    writeFileSync(join(home(), 'outside/kept'), '');
    symlinkSync(join(home(), 'outside'), join(home(), AWKWARD, 'link'));
    expect(await call('file_delete', { path: AWKWARD })).toMatchObject({
      status: 'FAILED',
      outcome: expect.stringContaining('"recursive"'),
    });
    expect(await call('file_delete', { path: AWKWARD, recursive: true })).toMatchObject({ status: 'SUCCESS' });
    expect([AWKWARD, 'outside/kept'].map((name) => existsSync(join(home(), name)))).toEqual([false, true]);
    expect(await call('file_stat', { path })).toEqual({ exists: false });
  });

  test('the end of a UTF-16 log is read as text', async () => {
    writeFileSync(join(home(), 'msi.log'), Buffer.from('\ufeffstart\r\nRückgabe 0', 'utf16le'));
    expect(await call('file_read', { path: 'msi.log', offset: -19 })).toMatchObject({ content: 'Rückgabe 0' });
  });

  test('the home folder is never deleted', async () => {
    expect(await call('file_delete', { path: '~', recursive: true })).toMatchObject({
      outcome: expect.stringContaining('holds the home folder'),
    });
    expect(existsSync(join(home(), 'msi.log'))).toBe(true);
  });
}

/** Calls `guest_TASK` through a real MCP client. */
export async function guestTools(project, vm_name) {
  const client = await project.connect(['--toolsets', 'guest']);
  return async (task, args = {}) => {
    const reply = await client.callTool({ name: `guest_${task}`, arguments: { vm_name, ...args } });
    if (!reply.structuredContent) throw new Error(reply.content[0].text);
    return reply.structuredContent;
  };
}
