# Takes: folder, launcher, elevated, background. It ends when the launcher does, which wakes the host at once.
cd "$folder" 2>/dev/null && [ ! -e claim ] || exit 0
set -- sh -s "$HOME"
if command -v setsid >/dev/null; then set -- setsid "$@"; else set -- perl -MPOSIX -e 'setsid; exec @ARGV' "$@"; fi
if [ -n "$elevated" ] && [ "$(id -u)" != 0 ]; then set -- sudo -n "$@"; fi
if [ -n "$background" ]; then
  # Only the launcher's first line is waited for: sudo would hold the connection's session for as long as it runs.
  said=$( (printf '%s\n' "$launcher" | "$@" 2>&1 &) | head -n 1)
  claim_is_written || { printf '%s\n' "$said" >&2 && exit 1; }
else
  printf '%s\n' "$launcher" | "$@"
fi
