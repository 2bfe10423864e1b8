#!/bin/sh
# Installed by `tdd init` (tddlock), and removed by `tdd uninstall`.
name=@NAME@
python=@PYTHON@

# The hook that was here before runs first, under its own name.
earlier="$(dirname "$0")/../$(basename "$(dirname "$0")").before-tdd/$name"
if [ -x "$earlier" ] && [ "$name" = pre-push ]; then
    # Both hooks need the refs that git lists on stdin.
    refs=$(mktemp) && cat >"$refs" && exec <"$refs" 9<"$refs" && rm "$refs" || exit 3
    "$earlier" "$@" <&9 9<&- || exit $?
elif [ -x "$earlier" ]; then
    "$earlier" "$@" || exit $?
fi

[ -d .tdd ] || exit 0
if [ -x "$python" ]; then
    # -I keeps a file of the project's from standing in for tddlock's own modules.
    exec "$python" @ISOLATED@ -m enforce hook "$name" "$@"
fi
if command -v tdd >/dev/null; then
    exec tdd hook "$name" "$@"
fi
echo "tdd: the $name hook cannot find tddlock. Install it and run \`tdd init\`, or delete $0." >&2
exit 3
