# Takes: folder, script, and for a strict script the text of strict.sh.
umask 077
mkdir -p "$folder" && cd "$folder" && printf '%s\n' "$script" >script || exit 1
set -- script
if [ -n "$strict" ]; then
  printf '%s' "$strict" >script.strict && true >script.line || exit 1
  set -- script script.strict
fi
flush "$@" . ..
printf '%s' "$boot"
