// `checkride install`, in a home folder of the test's own.
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AGENT_NAMES } from '../../dist/operations/install/agents.js';
import { agentInstall } from '../../dist/operations/install/install.js';
import { invoke, newSite } from '../access/site.js';
import { BIN } from '../support/project.js';

function setUp(files = {}) {
  const site = newSite();
  site.write('user/.profile');
  for (const [path, content] of Object.entries(files)) site.write(path, content);
  vi.stubEnv('HOME', join(site.root, 'user'));
  onTestFinished(() => vi.unstubAllEnvs());
  const read = (path) => readFileSync(join(site.root, path), 'utf8');
  const snapshot = () =>
    readdirSync(site.root, { recursive: true })
      .filter((path) => !path.startsWith('shop/state'))
      .sort()
      .map((path) => [path, statSync(join(site.root, path)).isFile() && read(path)]);
  const install = (input) => invoke(site.owner, agentInstall, { agents: AGENT_NAMES, ...input });
  return { ...site, read, snapshot, install };
}

const THEIRS = {
  'shop/.mcp.json': '{"mcpServers":{"theirs":{"command":"x"}}}',
  'shop/.gemini/settings.json': '\uFEFF{\r\n\t// mine\r\n\t"theme": "dark", /* kept */\r\n}\r\n',
  'shop/.cursor/mcp.json': '',
  'shop/.codex/config.toml': '# mine\r\nmodel = "m"\r\n[mcp_servers.theirs]\r\ncommand = "x"',
  'shop/.claude/skills/mine/SKILL.md': 'mine',
  'user/.claude.json': '{\n    "numStartups": 12345678901234567890,\n    "mcpServers": {}\n}\n',
};

test.each([false, true])(
  'with global: %s it adds a server and skills, once, and undoes that to the byte',
  async (global) => {
    const { install, snapshot, root } = setUp(THEIRS);
    const before = snapshot();
    const { agents } = await install({ global });
    for (const { config, skills } of agents) {
      const text = readFileSync(config, 'utf8').replace('\uFEFF', '');
      const { checkride } = config.endsWith('.toml') ? parseToml(text).mcp_servers : parseJson(text).mcpServers;
      expect([checkride.command, ...checkride.args.slice(0, 2)]).toEqual([process.execPath, BIN, 'mcp']);
      expect(config.startsWith(join(root, global ? 'user' : 'shop'))).toBe(true);
      expect(readFileSync(join(skills, 'checkride-mechanic/SKILL.md'), 'utf8')).toMatch(
        /^---\nname: checkride-mechanic\n/,
      );
    }
    expect(readFileSync(join(agents[0].subagents, 'checkride-pilot.md'), 'utf8')).toContain(
      '- mcp__checkride__job_open',
    );
    expect((await install({ global })).agents.flatMap(({ changed, kept }) => [...changed, ...kept])).toEqual([]);
    await install({ global, toolsets: ['vm'] });
    await install({ global, undo: true });
    expect(snapshot()).toEqual(before);
  },
);

test('what the user has added or edited since stays when it is undone', async () => {
  const { install, read, write, root } = setUp(THEIRS);
  await install();
  const edit = (path, from, to) => write(path, read(path).replace(from, to));
  edit('shop/.gemini/settings.json', 'dark', 'light');
  edit('shop/.mcp.json', '"x"', '"y"');
  edit('shop/.codex/config.toml', /$/, '[later]\r\na = 1\r\n');
  write('shop/.cursor/skills/checkride-recording/SKILL.md', 'my own');
  const { agents } = await install({ undo: true });
  expect(agents.flatMap(({ kept }) => kept)).toEqual([join(root, 'shop/.cursor/skills/checkride-recording/SKILL.md')]);
  expect(read('shop/.gemini/settings.json')).toMatch(
    /^\uFEFF(?![^]*checkride)[^]*\/\/ mine[^]*light[^]*\/\* kept \*\//,
  );
  expect(JSON.parse(read('shop/.mcp.json'))).toEqual({ mcpServers: { theirs: { command: 'y' } } });
  expect(JSON.stringify(parseToml(read('shop/.codex/config.toml')))).toBe(
    '{"model":"m","mcp_servers":{"theirs":{"command":"x"}},"later":{"a":1}}',
  );
});

test("an entry of the user's own is neither replaced nor removed", async () => {
  const own = '{"mcpServers":{"checkride":{"url":"https://lab.example/mcp"}}}';
  const { install, read, root } = setUp({ 'shop/.mcp.json': own });
  for (const undo of [false, true])
    expect((await install({ undo })).agents[0].kept).toEqual([join(root, 'shop/.mcp.json')]);
  expect(read('shop/.mcp.json')).toBe(own);
});

test.each([
  ['shop/.cursor/mcp.json', '{"mcpServers": {'],
  ['shop/.cursor/mcp.json', '[]'],
  ['shop/.cursor/mcp.json', '{"mcpServers": []}'],
  ['shop/.codex/config.toml', 'model = '],
  ['shop/.codex/config.toml', 'mcp_servers = { theirs = { command = "x" } }'],
])('with %s as %j nothing at all is written', async (path, content) => {
  const { install, snapshot } = setUp({ [path]: content });
  const before = snapshot();
  await expect(install()).rejects.toThrow(`${path} cannot be edited safely`);
  expect(snapshot()).toEqual(before);
});

test('a linked file stays a link and keeps its mode, and a project names the command that is on PATH', async () => {
  const { install, read, write, root, variables } = setUp();
  chmodSync(write('dotfiles/mcp.json', '{}'), 0o640);
  symlinkSync(join(root, 'dotfiles/mcp.json'), join(root, 'shop/.mcp.json'));
  symlinkSync(BIN, join(root, 'dotfiles/checkride'));
  variables.PATH = join(root, 'dotfiles');
  await install({ agents: ['claude'] });
  expect(JSON.parse(read('dotfiles/mcp.json')).mcpServers.checkride.command).toBe('checkride');
  expect([
    lstatSync(join(root, 'shop/.mcp.json')).isSymbolicLink(),
    statSync(join(root, 'shop/.mcp.json')).mode & 0o777,
  ]).toEqual([true, 0o640]);
  expect(existsSync(join(root, 'shop/.cursor'))).toBe(false);
});
