# Takes: folder. Does what Ctrl-C does, and only once: to many programs a second one means "do not clean up".
cd "$folder" 2>/dev/null && [ -s claim ] && [ ! -e ended ] || exit 0
read -r pid claimed_start claimed_boot <claim
start_time "$pid"
[ "$claimed_boot" = "$boot" ] && [ "$started" = "$claimed_start" ] || exit 0
(set -C && true >interrupted) 2>/dev/null || exit 0
kill -INT "-$pid" 2>/dev/null || true
