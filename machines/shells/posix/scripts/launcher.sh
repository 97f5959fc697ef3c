# Leads the command's session, in the command's folder. Takes: claimed, and the function `run`.
home=$1 folder=$PWD signalled= mask=$(umask)
# A handler, unlike ignoring, is not inherited by the command.
trap 'signalled=1' TERM HUP INT
trap : PIPE
# The folder is private. Its files stay readable by its owner when root writes them.
umask 022
start_time $$
# With noclobber the claim is one exclusive create, so of several launchers only one goes on.
set -C
if ! printf '%s\n' "$$ $started $boot" >claim; then
  claim_is_written
  exit
fi
set +C
flush claim .
printf '%s\n' "$claimed"
exec >/dev/null 2>&1
(umask "$mask" && run) </dev/null >stdout 2>stderr 3>&-
printf '%s\n' "$? $signalled" >result && flush stdout stderr result && true >ended
