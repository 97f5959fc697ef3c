# Takes: folder, divider, limit, stdout_from, stderr_from.
judge() {
  state=missing
  cd "$folder" 2>/dev/null || return 0
  state=killed
  [ ! -e killed ] || return 0
  state=unclaimed
  [ -e claim ] || return 0
  read -r pid claimed_start claimed_boot <claim
  start_time "${pid:-0}"
  # The mark is looked for last: a launcher makes it and then ends.
  if [ -e ended ]; then
    read -r result <result
    state="exited $result"
  elif [ -n "$claimed_boot" ] && [ "$claimed_boot" != "$boot" ]; then
    state=rebooted
  elif [ -n "$started" ] && [ "$started" = "$claimed_start" ]; then
    state=running
  else
    state=lost
  fi
}
part() {
  printf '%s' "$divider"
  [ -s "$folder/$1" ] || return 0
  if [ "$2" = 1 ]; then head -c "$limit" "$folder/$1"; else tail -c "+$2" "$folder/$1" 2>/dev/null | head -c "$limit"; fi
}
judge
printf '%s' "$boot $state"
part stdout "$stdout_from"
part stderr "$stderr_from"
