"""A verdict as JUnit XML: a case for each slice, one for the commits, and one for the tip."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from enforce.cli.verify_report.text import diff_lines, fault_lines
from enforce.replay.findings import Fault, exit_code
from enforce.replay.verify import VerifyResult
from enforce.rules.wording import printable, short


def as_junit(verdict: VerifyResult) -> str:
    suite = Element("testsuite", name="tddlock")
    if verdict.is_quick:
        SubElement(SubElement(suite, "properties"), "property", name="mode", value="quick")
    for row in verdict.rows:
        faults = [fault for fault in verdict.faults if fault.slice == row.id]
        _case(suite, row.id, row.title, faults, {row.red, row.green} <= {"none", "other-shard"})
    listed = {row.id for row in verdict.rows}
    others = [fault for fault in verdict.faults if fault.slice not in listed]
    _case(suite, "range", "every commit, and the suites at the tip", others, verdict.tip in ("none", "other-shard"))
    SubElement(suite, "system-out").text = "\n".join(
        line
        for notice in verdict.notices
        for line in (f"{short(notice.commit)}: {printable(notice.message)} [{notice.kind}]", *diff_lines(notice.diff))
    )
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    # In ASCII, so that it is the same document whatever the terminal's encoding. XML has no place for these two.
    text = re.sub("[\ufffe\uffff]", "\ufffd", tostring(root, encoding="unicode"))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + text.encode("ascii", "xmlcharrefreplace").decode()


def _case(suite: Element, group: str, name: str, faults: Sequence[Fault], is_skipped: bool) -> None:
    case = SubElement(suite, "testcase", classname=f"tddlock.{printable(group)}", name=printable(name))
    if faults:
        first = faults[0].placed
        tag = "failure" if exit_code(faults) == 1 else "error"
        SubElement(case, tag, type=first.code, message=printable(first.message)).text = "\n".join(fault_lines(faults))
    elif is_skipped:
        SubElement(case, "skipped")
