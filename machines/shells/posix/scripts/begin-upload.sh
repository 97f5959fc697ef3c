# Takes: target, name, tag. Prints how much of the file an earlier attempt left, and the file's full path.
case $target in /*) ;; *) target=$PWD/$target ;; esac
case $target in
  */) target=$target$name ;;
  *) if [ -d "$target" ]; then target=$target/$name; fi ;;
esac
parent=${target%/*}/
mkdir -p "$parent" && true >>"$parent$tag" || exit 1
printf '%s %s' $(wc -c <"$parent$tag") "$target"
