# Takes: folder, launcher, elevated, background. It ends when the launcher does, which wakes the host at once.
cd "$folder" 2>/dev/null && [ ! -e claim ] || exit 0
# OpenSSH gives each command a session of its own with no terminal, and leaves it be when the connection is lost. Other
# servers may kill their child then.
is_detached() {
  { read -r line <"/proc/$$/stat" && read -r server <"/proc/$PPID/comm"; } 2>/dev/null || return 1
  set -- ${line##*) }
  case "$4 $5 $server" in "$$ 0 sshd" | "$$ 0 sshd-session") ;; *) return 1 ;; esac
}
set -- sh -s "$HOME"
if command -v setsid >/dev/null; then set -- setsid "$@"; else set -- perl -MPOSIX -e 'setsid; exec @ARGV' "$@"; fi
if [ -n "$elevated" ] && [ "$(id -u)" != 0 ]; then set -- sudo -n "$@"; fi
if [ -n "$background" ]; then
  # Only the launcher's first line is waited for: sudo would hold the connection's session for as long as it runs.
  said=$( (printf '%s\n' "$launcher" | "$@" 2>&1 &) | head -n 1)
  claim_is_written || { printf '%s\n' "$said" >&2 && exit 1; }
elif [ -z "$elevated" ] && is_detached; then
  set -- "$HOME"
  exec 3>&1
  eval "$launcher"
  exec >&3
else
  printf '%s\n' "$launcher" | "$@" || exit
fi
