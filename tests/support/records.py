"""Locks, rounds and verdicts as plain data, for the tables of the pure rules."""

AXES = ["on-task", "correct", "right", "smart"]
STAMP = {"at": "2030-01-01T00:00:00.000Z", "role": "person"}


def verdict(by, *failed, **more):
    axes = {
        axis: {"verdict": "fail" if axis in failed else "pass", "evidence": f"{by} on {axis}"}
        for axis in {*AXES, *failed}
    }
    return {**STAMP, "by": by, "axes": axes, **more}


def scores(by, **given):
    return {**STAMP, "by": by, "scores": {name: {"score": score} for name, score in given.items()}}


def round_of(mode, *verdicts, **more):
    form = {"bar": 0.8} if "rubric" in more else {"axes": AXES, "advisory": ["extra-mile"]}
    reviewers = [given["by"] for given in verdicts]
    return {
        **STAMP,
        "by": "lead",
        "mode": mode,
        "tree": "t1",
        "concerns": 0,
        "reviewers": reviewers,
        "verdicts": list(verdicts),
        **form,
        **more,
    }


def green_lock(*reviews, **more):
    proofs = {"red": {"by": "ping"}, "green": {"by": "pong", "tree": "t1"}}
    return {"id": "s", "title": "mul", "phase": "green", **proofs, "reviews": list(reviews), **more}
