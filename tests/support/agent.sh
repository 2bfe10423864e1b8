# A scripted agent. It plays the next unused script for its item and name, or else the last one again.
dir=$1/${TDD_ITEM:-none}.$TDD_ACTOR
[ -d "$dir" ] || exit 2
turn=1
# The members of a panel start at once, and each must get a number of its own.
until mkdir "$dir/$turn.taken" 2>/dev/null; do turn=$((turn + 1)); done
cat >"$dir/$turn.brief"
echo "$TDD_ITEM $TDD_ACTOR $TDD_ROLE" >>"$1/turns"
echo "$TDD_TASK${TDD_LENS:+:$TDD_LENS}" >>"$1/tasks"
while [ ! -e "$dir/$turn.sh" ]; do turn=$((turn - 1)); done
stage=$1
. "$dir/$turn.sh"
