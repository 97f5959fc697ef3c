// No hypervisor's API reaches the clipboard, so a command in the guest's desktop session does.
import { buildCommand, commandOutcome } from '../../commands/command-outcome.js';
import { runCommand } from '../../commands/run-command.js';
import type { Performer } from '../../step-context.js';

// An SSH login knows of no desktop, so it takes the first that has a socket, with the keys that its server was given.
const FIND_DESKTOP = `: "$\{XDG_RUNTIME_DIR:=/run/user/$(id -u)}"
for socket in "$XDG_RUNTIME_DIR"/wayland-? /tmp/.X11-unix/X*; do
  [ -S "$socket" ] || continue
  case $socket in */wayland-?) : "$\{WAYLAND_DISPLAY:=$\{socket##*/}}" ;; *) : "$\{DISPLAY:=:$\{socket##*/X}}" ;; esac
done
for keys in "$HOME/.Xauthority" "$XDG_RUNTIME_DIR"/gdm/Xauthority "$XDG_RUNTIME_DIR"/.mutter-Xwaylandauth.*; do
  [ -f "$keys" ] && XAUTHORITY=$keys
done
export XDG_RUNTIME_DIR WAYLAND_DISPLAY DISPLAY XAUTHORITY
has() { command -v "$1" >/dev/null; }
if has pbcopy; then copy=pbcopy paste=pbpaste
elif [ -n "$WAYLAND_DISPLAY" ] && has wl-copy; then copy=wl-copy paste='wl-paste --no-newline'
elif [ -z "$DISPLAY$WAYLAND_DISPLAY" ]; then echo 'No desktop is running, so there is no clipboard. Start one.' >&2; exit 1
elif has xclip; then copy='xclip -selection clipboard' paste='xclip -selection clipboard -out'
elif has xsel; then copy='xsel --clipboard --input' paste='xsel --clipboard --output'
else echo 'Install xclip, xsel or wl-clipboard in the guest.' >&2; exit 1
fi
`;

const SCRIPTS = {
  posix: {
    // xclip fails when nothing has been copied yet.
    get: `${FIND_DESKTOP}{ said=$($paste 2>&1 >&3); } 3>&1 || case $said in *'not available'* | *'othing is copied'*) ;; *) echo "$said" >&2; exit 1 ;; esac`,
    set: `${FIND_DESKTOP}printf %s "$CHECKRIDE_CLIPBOARD" | $copy >/dev/null`,
  },
  windows: {
    get: '[Console]::Out.Write([string](Get-Clipboard -Raw))',
    set: 'if ($env:CHECKRIDE_CLIPBOARD) { Set-Clipboard -Value $env:CHECKRIDE_CLIPBOARD } else { Set-Clipboard -Value $null }',
  },
};

export const clipboard: Performer<'clipboard'> = async ({ set, save }, context) => {
  const isWindows = context.machine.shell.os === 'windows';
  const script = SCRIPTS[isWindows ? 'windows' : 'posix'][set === undefined ? 'get' : 'set'];
  const options = {
    env: set === undefined ? undefined : { CHECKRIDE_CLIPBOARD: set },
    ...(isWindows ? { desktop: true } : { shell: 'sh' }),
  };
  const outcome = commandOutcome(context, await runCommand(context, buildCommand(context, script, options)), { save });
  if (outcome.status !== 'ok') return outcome;
  const { stdout: text, stdout_path, truncated } = outcome.data ?? {};
  if (set !== undefined) return { status: 'ok', summary: 'Set the clipboard.' };
  return { ...outcome, summary: 'Read the clipboard.', data: { text, truncated, stdout_path } };
};
