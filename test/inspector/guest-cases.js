// What is planted in the practice VM. Each case starts from a running guest that was just restored.
import { computer } from '../model/server.js';

/** Leaves `command` running in the background as root, a moment from now. */
const soon = (command) => ({ run: `sleep 1; ${command}`, background: true, elevated: true });
const root = (run) => ({ run, elevated: true });
const PANIC = 'echo c > /proc/sysrq-trigger';
const IDLE = [{ wait: '5m' }, { run: 'true' }];
/** Waits with no processor time, no output and no timer. */
const HANG = 'mkfifo pipe; read line < pipe';
const repeated = (body) => `for i in $(seq 14); do ${body}; done`;

/** `[name, cause, status, steps, more]`. */
export const FAULTS = [
  ['the network dies under a command', 'unresponsive', 'BLOCKED', [root('sleep 1; ip link set eth0 down; sleep 999')]],
  ['a panic that reboots', 'kernel_panic', 'FAILED', [root(`echo 1 > /proc/sys/kernel/panic; sync; ${PANIC}`)]],
  ['a panic under a command', 'kernel_panic', 'BLOCKED', [root(`sleep 1; ${PANIC}`)]],
  ['a panic while the plan waits', 'kernel_panic', 'BLOCKED', [soon(PANIC), ...IDLE]],
  [
    "a halt behind a blue screen in Windows' words",
    'crash_screen',
    'BLOCKED',
    [
      root(
        String.raw`printf '\033[44;37m\033[2J\033[H\n  Your PC ran into a problem and needs to restart.\n' > /dev/tty1; sleep 1; halt -f`,
      ),
    ],
  ],
  [
    'a wiped boot sector',
    'boot_failure',
    'BLOCKED',
    [root('dd if=/dev/zero of=/dev/sda bs=512 count=1 conv=fsync'), 'reboot'],
  ],
  ['QEMU is killed under a command', 'vm_died', 'FAILED', [{ run: 'echo kill me; sleep 999' }], { killsQemu: true }],
  ['a power-off while the plan waits', 'vm_died', 'BLOCKED', [soon('poweroff -f'), ...IDLE]],
  ['the guest suspends itself', 'vm_paused', 'BLOCKED', [soon('echo mem > /sys/power/state'), ...IDLE]],
  [
    'an installer retries on a full disk',
    'disk_full',
    'BLOCKED',
    [
      root(
        'busybox mount -t tmpfs -o size=1m small /opt; until head -c 2000000 /dev/zero > /opt/acme; do sleep 1; done',
      ),
    ],
  ],
  [
    'a command fills the system disk and fails in silence',
    'disk_full',
    'FAILED',
    [{ run: "fallocate -l $(( $(df -Pk . | awk 'NR == 2 { print $4 }') - 100 ))K big; exit 1" }],
  ],
  [
    'a read from a terminal',
    'prompt',
    'BLOCKED',
    [{ run: 'echo Licence key; sudo chmod 666 /dev/tty2; read key < /dev/tty2' }],
  ],
  ["root's read from a terminal", 'prompt', 'BLOCKED', [root('printf "Licence key: "; read key < /dev/tty2')]],
  ['a question that nobody answers', 'prompt', 'BLOCKED', [{ run: `printf 'Overwrite acme.conf? [y/N] '; ${HANG}` }]],
  [
    'a question asked for ever',
    'prompt',
    'BLOCKED',
    [{ run: 'until read -r answer; do echo "Accept? (yes/no)"; sleep 0.1; done' }],
  ],
  ['a deadlock', 'no_progress', 'BLOCKED', [{ run: 'echo Unpacking; flock lock flock lock true' }]],
  ['a screen that never shows what is awaited', 'no_progress', 'BLOCKED', [{ wait: { text: 'Finished' } }]],
  [
    'a pilot presses a dead key',
    'loop',
    'BLOCKED',
    [{ pilot: 'Press' }],
    { pilot: () => [computer('key', { text: 'shift' })] },
  ],
  [
    'a pilot types and erases',
    'oscillation',
    'BLOCKED',
    [{ pilot: 'Dither' }],
    {
      pilot: ({ position }) => [
        position % 2 ? computer('key', { text: 'ctrl+u' }) : computer('type', { text: 'setup' }),
      ],
    },
  ],
];

/** Each is quiet for more than twice the suite's `stall`. */
export const HEALTHY = [
  ['a silent computation', [{ run: 'timeout 14 sh -c "while :; do :; done" || true' }]],
  ["root's slow, silent writes", [{ run: `sudo sh -c '${repeated('head -c 8192 /dev/zero >> /opt/data; sleep 1')}'` }]],
  ['a long sleep', [{ run: 'sleep 14' }]],
  [
    'a client that waits for a service, after a question that was answered',
    [
      { run: 'mkfifo pipe' },
      {
        run: `${repeated('dd if=/dev/zero of=data bs=128k count=1 conv=fsync; sleep 1')}; echo > pipe`,
        background: true,
      },
      { run: 'printf "Continue? [Y/n] "; read line < pipe' },
    ],
  ],
  [
    'a line every few seconds',
    [{ run: 'mkfifo pipe; for i in 1 2 3 4 5; do echo "Part $i"; read -t 3 line <> pipe || true; done' }],
  ],
  [
    'a log that quotes a panic on the screen and the serial port',
    [
      root('echo "Kernel panic - not syncing: an old one" | tee /dev/tty1 > /dev/ttyS0'),
      { wait: '14s' },
      { run: 'true' },
    ],
  ],
  [
    'a still screen while the guest works',
    [soon('timeout 14 sh -c "while :; do :; done" || echo Finished > /dev/tty1'), { wait: { text: 'Finished' } }],
  ],
  ['a power-off that the plan expects', [soon('poweroff -f'), { wait: '14s' }, { restore: 'booted' }, { run: 'true' }]],
];
