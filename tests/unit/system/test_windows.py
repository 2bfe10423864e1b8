"""The rules for Windows, on any system. Its errors are imitated here, and tests_windows/ meets them under Wine."""

import errno
import io
import ntpath
import os
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from enforce.git.command import batches
from enforce.system import files, paths, programs, streams
from enforce.system.links import link


def failing(number, times=None, real=None):
    calls = []

    def fail(*arguments, **options):
        calls.append(arguments)
        if times is None or len(calls) <= times:
            raise OSError(number, os.strerror(number))
        return real(*arguments, **options)

    return fail


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r".venv\Scripts\pytest tests\unit", [".venv/Scripts/pytest", r"tests\unit"]),
        (r'"C:\Program Files\go.exe" test \\host\share', ["C:/Program Files/go.exe", "test", r"\\host\share"]),
        (r"""run "say \"hi\"" a\ b 'c\d'""", ["run", 'say "hi"', "a b", r"c\d"]),
        ([r"tools\lint", r"a\b"], ["tools/lint", r"a\b"]),
        ("", []),
    ],
)
def test_a_command_keeps_the_backslashes_of_its_paths(command, words):
    assert programs.words_of(command, on_windows=True) == words


def test_elsewhere_a_backslash_escapes():
    assert programs.words_of(r"run a\.b", on_windows=False) == ["run", "a.b"]


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("npx", "node/npx.cmd"),
        ("npx.cmd", "node/npx.cmd"),
        ("venv/pytest", "project/venv/pytest.exe"),
        ("./check.sh", "project/check.sh"),
        ("sh", "Git/bin/sh.exe"),
        ("/bin/sh", "Git/bin/sh.exe"),
        ("bash", "Git/bin/bash.exe"),
        ("planted", None),
    ],
)
@pytest.mark.parametrize("git", ["Git/cmd", "Git/mingw64/bin"])
def test_a_program_is_found_on_the_childs_path_or_beside_git(tmp_path, monkeypatch, git, name, found):
    present = ["node/npx", "node/npx.cmd", "System32/bash.exe", f"{git}/git.exe", "Git/bin/sh.exe", "Git/bin/bash.exe"]
    for path in (*present, "project/venv/pytest.exe", "project/check.sh", "project/planted.exe"):
        files.write_bytes(str(tmp_path / path), b"")
    monkeypatch.chdir(tmp_path / "project")
    environ = {"PATH": os.pathsep.join(str(tmp_path / folder) for folder in ("System32", "node", git))}
    assert programs.find_on_windows(name, environ, os.getcwd()) == (found and str(tmp_path / found))


@pytest.mark.parametrize(
    ("command", "line"),
    [
        (["go.exe", "a b", "c&d"], 'go.exe "a b" c&d'),
        (["C:\\Git\\sh.exe", "*", 'a\\\\"b'], r'"C:\Git\sh.exe" "*" "a\\\\\"b"'),
        (["npx.cmd", "-t", "a&b", "", 'c"d'], '"cmd.exe" /d /e:on /v:off /c "npx.cmd -t "a&b" "" "c""d""'),
        (["npx.cmd", "%PATH%"], '"cmd.exe" /d /e:on /v:off /c "npx.cmd "%%cd:~,%PATH%%cd:~,%""'),
    ],
)
def test_each_kind_of_program_gets_its_own_quoting(command, line):
    assert programs.windows_command_line(command, {}) == line


def test_a_line_break_never_reaches_a_batch_file():
    with pytest.raises(OSError, match="line break"):
        programs.windows_command_line(["npx.cmd", "a\ndel b"], {})


def test_paths_for_git_fit_on_a_command_line():
    names = [f"{'deep/' * 30}{number}.py" for number in range(500)]
    assert [name for batch in batches(names) for name in batch] == names
    assert max(len(" ".join(batch)) for batch in batches(names)) < 30_000


def test_a_directory_that_denies_access_is_no_file_but_a_file_that_does_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(files, "open", failing(errno.EACCES), raising=False)
    assert files.read_bytes(str(tmp_path)) is None
    with pytest.raises(PermissionError):
        files.read_bytes(str(tmp_path / "file"))


@pytest.mark.parametrize(("busy_for", "content"), [(3, "new"), (None, "old")])
def test_a_write_waits_a_while_for_a_file_that_is_open(tmp_path, monkeypatch, busy_for, content):
    (file := tmp_path / "lock").write_text("old")
    monkeypatch.setattr(files, "_PATIENCE_SECONDS", 5 if busy_for else 0.05)
    monkeypatch.setattr(os, "replace", failing(errno.EACCES, busy_for, os.replace))
    with nullcontext() if busy_for else pytest.raises(PermissionError):
        files.write_bytes(str(file), b"new")
    assert (os.listdir(tmp_path), file.read_text()) == (["lock"], content)


def test_a_pack_that_is_open_counts_as_written_again(tmp_path, monkeypatch):
    (pack := tmp_path / "pack").touch()
    os.utime(pack, (0, 0))
    monkeypatch.setattr(os, "replace", failing(errno.EACCES))
    files.replace_with_equal(tmp_path / "new", pack)
    assert pack.stat().st_mtime > 0


def test_a_tree_of_read_only_files_goes_and_what_it_links_to_is_untouched(tmp_path, monkeypatch):
    for path in ("scratch/objects/blob", "users/file"):
        files.write_bytes(str(tmp_path / path), b"")
        (tmp_path / path).chmod(0o444)
    (tmp_path / "scratch/link").symlink_to(tmp_path / "users")
    unlink = os.unlink

    def unlink_if_writable(path, **options):
        if not os.lstat(path, **options).st_mode & 0o200:
            raise PermissionError(path)
        unlink(path, **options)

    monkeypatch.setattr(os, "unlink", unlink_if_writable)
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    files.remove_tree(tmp_path / "scratch")
    assert (os.listdir(tmp_path), (tmp_path / "users/file").stat().st_mode & 0o777) == (["users"], 0o444)


def test_with_no_links_a_copy_is_made(tmp_path, monkeypatch):
    files.write_bytes(str(tmp_path / "from/directory/file"), b"text")
    (tmp_path / "to").mkdir()
    monkeypatch.setattr(os, "symlink", failing(errno.EPERM))
    for target in ("directory", "directory/file", "missing"):
        link(f"../from/{target}", tmp_path / "to" / os.path.basename(target))
    assert sorted(os.listdir(tmp_path / "to")) == ["directory", "file"]
    assert [(tmp_path / "to" / path).read_text() for path in ("directory/file", "file")] == ["text", "text"]


def test_a_file_that_was_rewritten_counts_as_changed_whenever_it_was_created(monkeypatch):
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    assert files.changed_at_ns(SimpleNamespace(st_ctime_ns=1, st_mtime_ns=2)) == 2


def test_a_path_is_relative_with_slashes_unless_it_is_on_another_drive(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath, sep="\\", fspath=os.fspath))
    assert [paths.relative_path(path, "C:\\r") for path in ("c:\\r\\a\\b", "D:\\a")] == ["a/b", "D:/a"]


def test_a_pipe_gets_utf_8_and_bare_newlines(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", newline="\r\n")
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(streams, "sys", SimpleNamespace(platform="win32", stdin=None, stdout=pipe, stderr=None))
    streams.prepare_streams()
    print("größe", file=pipe, flush=True)
    assert pipe.buffer.getvalue() == "größe\n".encode()
