// The outputs are shortened from what Debian 12's apt, dpkg and systemd printed in test/real.
import { expect, test } from 'vitest';
import { causeIn } from '../../dist/domain/text/output-cause.js';

const said = (stdout, stderr = '') => causeIn({ stdout, stderr }).flatMap(({ lines }) => lines);
const DPKG_FAILED = 'E: Sub-process /usr/bin/dpkg returned an error code (1)\n';

test("a service that a package cannot start is explained by its own words, not by systemd's", () => {
  const stdout = `Setting up nginx-common (1.22.1-9) ...
Created symlink /etc/systemd/system/multi-user.target.wants/nginx.service → /lib/systemd/system/nginx.service.
Could not execute systemctl:  at /usr/bin/deb-systemd-invoke line 145.
Setting up nginx (1.22.1-9) ...
Job for nginx.service failed because the control process exited with error code.
See "systemctl status nginx.service" and "journalctl -xeu nginx.service" for details.
invoke-rc.d: initscript nginx, action "start" failed.
× nginx.service - A high performance web server and a reverse proxy server
     Loaded: loaded (/lib/systemd/system/nginx.service; enabled; preset: enabled)
     Active: failed (Result: exit-code)
       Docs: man:nginx(8)
    Process: 488 ExecStartPre=/usr/sbin/nginx -t -q (code=exited, status=1/FAILURE)
        CPU: 310ms

Dec 30 10:20:38 debian systemd[1]: Starting nginx.service - A high performance web server...
Dec 30 10:20:38 debian nginx[488]: [emerg] unknown directive "passenger_enabled"
Dec 30 10:20:39 debian systemd[1]: nginx.service: Control process exited, code=exited, status=1/FAILURE
Dec 30 10:20:39 debian systemd[1]: nginx.service: Failed with result 'exit-code'.
Dec 30 10:20:39 debian systemd[1]: Failed to start nginx.service - A high performance web server.
dpkg: error processing package nginx (--configure):
 installed nginx package post-installation script subprocess returned error exit status 1
Errors were encountered while processing:
 nginx
`;
  expect(said(stdout.replaceAll('\n', '\r\n'), DPKG_FAILED)).toEqual([
    '     Active: failed (Result: exit-code)',
    'Dec 30 10:20:38 debian nginx[488]: [emerg] unknown directive "passenger_enabled"',
    'dpkg: error processing package nginx (--configure):',
    ' installed nginx package post-installation script subprocess returned error exit status 1',
  ]);
});

test("an unmet dependency is named without apt's general advice", () => {
  const stdout = `Ign:1 http://pool ./ InRelease
Some packages could not be installed. This may mean that you have
requested an impossible situation or if you are using the unstable
distribution that some required packages have not yet been created
or been moved out of Incoming.
The following information may help to resolve the situation:

The following packages have unmet dependencies:
 nginx : Depends: libacme1 but it is not installable
`;
  expect(said(stdout, 'E: Unable to correct problems, you have held broken packages.\n')).toEqual([
    'The following packages have unmet dependencies:',
    ' nginx : Depends: libacme1 but it is not installable',
  ]);
});

test("a question about a conffile names the file, and not dpkg's menu", () => {
  const stdout = `Configuration file '/etc/nginx/sites-available/default'
 ==> Modified (by you or by a script) since installation.
 ==> Package distributor has shipped an updated version.
   What would you like to do about it ?  Your options are:
    Y or I  : install the package maintainer's version
    N or O  : keep your currently-installed version
      D     : show the differences between the versions
      Z     : start a shell to examine the situation
 The default action is to keep your current version.
*** default (Y/I/N/O/D/Z) [default=N] ? dpkg: error processing package nginx-common (--configure):
 end of file on stdin at conffile prompt
`;
  const lines = stdout.trimEnd().split('\n');
  expect(said(stdout, DPKG_FAILED)).toEqual([...lines.slice(0, 2), ...lines.slice(-2)]);
});

test('indented details do not part a complaint from the one after them', () => {
  const stderr = `fatal: the hash differs\n${[...'abcdefgh'].map((detail) => `  ${detail}\n`).join('')}The build failed.\n`;
  expect(said('', stderr)[0]).toBe('fatal: the hash differs');
});

test('a line that is repeated is quoted once', () => {
  expect(said('', `${'bind() failed\n'.repeat(9)}still could not bind()\n`)).toEqual([
    'bind() failed',
    'still could not bind()',
  ]);
});

test('a summing-up is quoted when there is nothing else', () => {
  expect(said('', DPKG_FAILED)).toEqual([DPKG_FAILED.trim()]);
});
