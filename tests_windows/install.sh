#!/usr/bin/env bash
# Fills a directory with what `make test-windows` runs under Wine: a Windows Python, git and shell.
# Needs Debian on x86-64, root and micromamba.
set -euo pipefail
mkdir -p "$1"
cd "$1"

apt-get update -qq
apt-get install -qq --yes --no-install-recommends wine wine64 gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev >/dev/null

rm -rf python
micromamba create --quiet --yes --prefix "$PWD/python" --platform win-64 --channel conda-forge python=3.15 m2-bash
# A second directory of this name, in lower case, would hide the standard library.
rm -rf python/lib

# git's own port to Windows, built from Debian's source. The lists of source packages stay in this directory.
rm -rf source && mkdir -p source/lists/partial && cd source
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Label: Debian' | sort -u >sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$PWD/lists"
    -o "Dir::Cache=$PWD")
"${apt[@]}" update
"${apt[@]}" source --download-only git
tar --extract --strip-components=1 --file git_*.orig.tar.xz
# Linux tells the case of a header's name, and git's test for a terminal crashes on Wine's nameless pipes.
sed -i -E 's/^#include <.*>/\L&/' wrapper.c compat/win32/trace2_win32_process_info.c
sed -i 's/-DDETECT_MSYS_TTY//' config.mak.uname
cross=x86_64-w64-mingw32
make --silent --jobs "$(nproc)" git.exe uname_S=MINGW uname_R=2 MSYSTEM=MINGW64 CFLAGS=-O0 \
    CC=$cross-gcc AR=$cross-ar RC="$cross-windres -O coff" \
    NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 NEEDS_LIBICONV= USE_LIBPCRE= USE_NED_ALLOCATOR=
cd ..
# Laid out as in Git for Windows, where the shell is not on PATH.
mkdir -p python/Library/mingw64/bin
cp source/git.exe /usr/$cross/lib/zlib1.dll "$($cross-gcc -print-file-name=libssp-0.dll)" python/Library/mingw64/bin/
rm -rf source
