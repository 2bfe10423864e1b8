"""Collects lines from test runs, whose writes to ordinary files a sandbox discards."""


def create_run_log(box, name="runs"):
    """Returns a new, empty file that a run can append to, both in the working tree and in either sandbox.

    It lies in a part of tddlock's own cache that every sandbox shares.
    """
    log = box.cache / "tddlock/turns" / f"{box.base.name}-{name}"
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    return log
