"""A change to a path that the policy singles out, from the close to `verify`."""

import json

from support.pairing import Member
from support.toy_project import fixture_for

from enforce.store.policy.strict import made_strict

PASS = "review submit --pass on-task a --pass correct b --pass right c --pass smart d"
FAIL = PASS.replace("--pass right", "--fail right")


def person_under(box, config):
    box.commit({".tdd/config.json": json.dumps(json.loads(box.read(".tdd/config.json")) | config)}, "--no-verify")
    box.git("tag before")
    return Member(box, {})


def build(person, feature, *paths):
    person.box.write({f"tests/{feature}.test.sh": fixture_for(feature)})
    red = person.tdd("red")
    person.box.write({f"src/{feature}": "ok\n"} | dict.fromkeys(paths, f"KEY = {feature}\n"))
    return red.out + person.tdd("green").out


def consult(person):
    person.tdd("review request --reviewer a --reviewer b")
    person.tdd(f"{PASS} --as a")
    person.tdd(f"{PASS} --as b")
    person.tdd("review decide pass --reason agreed")


def notices(box):
    """But for those about the toy project's source, which its tests read as data."""
    found = box.json("verify before..HEAD")["notices"]
    return [(notice["kind"], notice.get("path")) for notice in found if notice["kind"] != "data-changed"]


def test_a_strict_config_of_the_old_form_tells_of_an_unreviewed_change(toy):
    person = person_under(toy, {"policy": "strict", "fail_on": ["review"]})
    build(person, 1, "auth/a.py")
    assert '"1" touches auth/a.py, and closed without the consult review' in person.tdd("close --commit").out
    assert notices(toy) == [("unreviewed", "auth/a.py")]
    build(person, 2, "billing.py")
    assert '"2" touches billing.py, and closed without' in build(person, 3)
    assert "closed without" not in person.tdd("close").out


def test_a_new_strict_config_demands_a_consult_at_every_way_out(toy):
    person = person_under(toy, made_strict({}))
    build(person, 1)
    person.tdd("close --commit")
    assert "next: Run `tdd review request`." in build(person, 2, "auth/a.py")
    assert "next: Run `tdd review request`." in person.tdd("status").out
    assert "touches auth/a.py and so needs a consult review" in person.tdd("close", 1).err
    assert "review-required" in Member(toy, {"TDD_STALE_HOURS": "0"}).tdd("abandon", 1).codes
    toy.write({"tests/3.test.sh": fixture_for(3)})
    assert person.tdd("red", 1).codes == ["review-required"]
    toy.sh("rm tests/3.test.sh")
    consult(person)
    toy.write({"auth/a.py": "KEY = 0\n"})
    assert person.tdd("close", 1).codes == ["review-lapsed"]
    toy.write({"auth/a.py": "KEY = 2\n"})
    person.tdd("close --commit")
    assert notices(toy) == []


def test_such_a_path_cannot_join_a_slice_after_its_close(toy):
    person = person_under(toy, made_strict({}))
    build(person, 1)
    person.tdd("close")
    toy.write({"auth/a.py": "KEY = 1\n"})
    toy.git("add -A")
    toy.refused("git commit -m done", "review-required")
    toy.git("commit --no-verify -m done")
    assert toy.tdd("verify before..HEAD", expect=1).codes == ["review-required"]


def test_the_next_slices_lock_in_the_same_commit_hides_nothing_from_verify(toy):
    person = person_under(toy, made_strict({}))
    toy.commit({".tdd/config.json": toy.read(".tdd/config.json").replace("true", "false")}, "--no-verify")
    build(person, 1, "auth/a.py")
    build(person, 2, "billing.py")
    toy.commit()
    consult(person)
    person.tdd("close --commit")
    refused = toy.tdd("verify before..HEAD", expect=1)
    assert refused.codes == ["review-required"] and '"1" touches auth/a.py and so' in refused.text


def test_in_a_squash_one_review_answers_for_the_path(toy):
    person = person_under(toy, made_strict({}))
    for feature, paths in ((1, []), (2, ["auth/a.py"]), (3, [])):
        build(person, feature, *paths)
        if paths:
            consult(person)
        person.tdd("close --commit")
    toy.sh("git reset -q --soft before && git commit -q -m squashed")
    assert notices(toy) == []


def test_a_veto_stands_against_the_majority_and_against_another_round(toy):
    person = person_under(toy, {"review": {"required": True, "veto": ["sec"]}})
    build(person, 1)
    assert "A failure by sec stands against any majority." in person.tdd("review request --reviewer a --reviewer b").out
    person.tdd(f"{PASS} --as a")
    person.tdd(f"{PASS} --as b")
    assert json.loads(person.tdd(f"{FAIL} --as sec --json").out)["vetoed_by"] == ["sec"]
    assert "failed on right, by the veto of sec" in person.tdd("close", 1).err
    person.tdd("review request --mode solo --reviewer a")
    person.tdd(f"{PASS} --as a")
    assert "waits for sec" in person.tdd("close", 1).err


def test_verify_counts_a_receipt_with_the_veto_of_the_base(toy):
    person = person_under(toy, {"review": {"required": True, "veto": ["sec"]}})
    toy.commit({".tdd/config.json": toy.read(".tdd/config.json").replace('"sec"', "")}, "--no-verify")
    build(person, 1)
    person.tdd("review request --reviewer a --reviewer b --reviewer sec")
    for line in (f"{PASS} --as a", f"{PASS} --as b", f"{FAIL} --as sec", "close --commit"):
        person.tdd(line)
    refused = toy.tdd("verify before..HEAD", expect=1)
    assert refused.codes == ["review-failed"] and "by the veto of sec" in refused.text
