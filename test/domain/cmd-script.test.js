// No cmd.exe runs here, so these hold the text to the rules of its parser.
import { expect, test } from 'vitest';
import { writeCmdScript } from '../../dist/domain/scripts/cmd.js';

const write = (template, value = 'a & b') =>
  writeCmdScript(
    template.split(/\{(V)\}/).map((part, index) => (index % 2 ? { variable: part } : part)),
    { V: value },
  );

test.each([
  ['msiexec /i C:\\{V}\\x.msi /qn', 'msiexec /i "C:\\!V!\\x.msi" /qn'],
  ['msiexec /i "C:\\{V}\\x.msi" DIR={V}', 'msiexec /i "C:\\!V!\\x.msi" DIR="!V!"'],
  ["tool '{V}' /out:{V}", 'tool "\'!V!\'" /out:"!V!"'],
  ['echo {V} > {V}.txt & type {V}.txt', 'echo !V! > "!V!.txt" & type "!V!.txt"'],
  ['set NAME={V}', 'set NAME=!V!'],
  ['if {V}=={V} tool', 'if "!V!"=="!V!" tool'],
  ['echo Done! "a!^" ^& {V}', 'echo Done^^! "a^!^^" ^& !V!'],
])('%s', (template, line) => {
  expect(write(template).split('\r\n').slice(2, 4)).toEqual(['setlocal EnableDelayedExpansion', line]);
});

test('a script with no values keeps its text, and passes its exit code on', () => {
  expect(write('echo hi!\necho é')).toBe(
    '@echo off\r\nchcp 65001 >nul\r\necho hi!\r\necho é\r\n\r\nexit /b %errorlevel%\r\n',
  );
});

test.each([
  ['tool {V}', 'a" & b'],
  ['echo {V}', 'a\nb'],
  ['echo {V} | findstr a', 'a & b'],
  ['call other {V}', '%PATH%'],
  ['setup.bat {V}', 'a & b'],
])('%s refuses %j', (template, value) => {
  expect(() => write(template, value)).toThrow('Use PowerShell for this step');
  expect(write(template, 'plain words')).toContain('!V!');
});
