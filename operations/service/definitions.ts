// What each platform's service manager is given. A path stays text in all three, whatever it holds.
import { badInput } from '../../domain/errors.js';

export interface ServiceFacts {
  name: string;
  /** The program and its arguments. */
  command: string[];
  /** Windows: the account whose logon starts it. */
  user: string;
}

const PURPOSE = 'Checkride engine';

/** After systemd.service(5) and systemd.kill(5). */
export function systemdUnit({ command }: ServiceFacts): string {
  const quote = (word: string): string => `"${plain(word).replace(/[\\"]/g, '\\$&').replace(/[%$]/g, '$&$&')}"`;
  return [
    ...['[Unit]', `Description=${PURPOSE}`, 'StartLimitIntervalSec=0', '', '[Service]'],
    // systemd refuses a program whose own path holds a quote or a backslash, and takes any as an argument.
    `ExecStart=/usr/bin/env ${command.map(quote).join(' ')}`,
    ...['Restart=on-failure', 'RestartSec=10'],
    ...['# VMs and their commands outlive the service.', 'KillMode=process', 'OOMPolicy=continue'],
    ...['', '[Install]', 'WantedBy=default.target', ''],
  ].join('\n');
}

/** After launchd.plist(5). Without "Interactive", launchd throttles the processor and disk of the VMs that it starts. */
export function launchdAgent({ name, command }: ServiceFacts): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>${name}</string>
  <key>ProgramArguments</key>
  <array>
${command.map((word) => `    <string>${xml(word)}</string>`).join('\n')}
  </array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}

/** After the Task Scheduler schema. Its defaults would stop the task on battery and after three days, and run it at low priority. */
export function scheduledTask({ command, user }: ServiceFacts): string {
  if (command.some((word) => /%.*%/.test(word)))
    throw badInput('Task Scheduler reads "%…%" in a path as a variable. Use a folder without that.');
  const quote = (word: string): string => `"${word.replace(/\\+$/, '$&$&')}"`;
  const [program = '', ...words] = command.map(quote);
  return `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>${PURPOSE}</Description></RegistrationInfo>
  <Triggers><LogonTrigger><Enabled>true</Enabled><UserId>${xml(user)}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="Author"><UserId>${xml(user)}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure><Interval>PT1M</Interval><Count>10</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Author">
    <Exec><Command>${xml(program)}</Command><Arguments>${xml(words.join(' '))}</Arguments></Exec>
  </Actions>
</Task>
`;
}

function xml(text: string): string {
  return plain(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function plain(text: string): string {
  if (!/\p{Cc}/u.test(text)) return text;
  throw badInput(`A service cannot name ${JSON.stringify(text)}, which holds a control character. Rename it.`);
}
