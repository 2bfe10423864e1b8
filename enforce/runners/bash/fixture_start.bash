# Read by bash before a fixture, through BASH_ENV. It notes which file ends the fixture's own shell.
_tdd_exit_note=$TDD_EXIT_NOTE
unset BASH_ENV TDD_EXIT_NOTE

_tdd_status() { return "$1"; }

exit() {
  local _tdd_last=$?
  if [[ $BASH_SUBSHELL == 0 ]]; then printf '%s\n' "${BASH_SOURCE[1]-}" >>"$_tdd_exit_note"; fi
  # A bare `exit` passes on the last status, so that is put back first, in a way that `set -e` lets through.
  if _tdd_status "$_tdd_last"; then builtin exit "$@"; else builtin exit "$@"; fi
}
