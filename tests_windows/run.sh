#!/usr/bin/env bash
# Installs tddlock as a user would, in the Windows Python under .tools/wine, and runs pytest there with these arguments.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools/wine

export PYTHONIOENCODING=utf-8 WINEPREFIX=$tools/prefix WINEDEBUG=-all WINEPATH="Z:$tools/python/Library/mingw64/bin"
[ -d "$WINEPREFIX" ] || wine winecfg -v win10
trap 'wineserver --kill || true' EXIT

# Windows' Python cannot start on a file or a terminal of Linux's, only on pipes.
windows() { true | wine "$@" 2>&1 | cat; }

rm -f "$tools"/wheels/tddlock-*
.venv/bin/python -m hatchling build --target wheel --directory "$tools/wheels" >/dev/null
if [ ! -d "$tools/venv" ] || [ pyproject.toml -nt "$tools/venv" ]; then
    # pip reads the markers for Linux, and so would leave out colorama.
    .venv/bin/python -m pip download --quiet --quiet --disable-pip-version-check --dest "$tools/wheels" \
        --platform win_amd64 --python-version 3.15 --only-binary :all: "$tools"/wheels/tddlock-* pytest colorama
    windows "$tools/python/python.exe" -m venv --clear "Z:$tools/venv"
fi
python=$tools/venv/Scripts/python.exe
install=(-m pip --isolated install --quiet --disable-pip-version-check --no-index --find-links "Z:$tools/wheels")
windows "$python" "${install[@]}" --force-reinstall --no-deps tddlock
windows "$python" "${install[@]}" tddlock pytest
windows "$python" -P -m pytest -q --config-file tests_windows/pytest.ini tests_windows "$@"
