# Takes: folder, script.
umask 077
mkdir -p "$folder" && cd "$folder" && printf '%s\n' "$script" >script || exit 1
flush script . ..
printf '%s' "$boot"
