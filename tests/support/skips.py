"""A pytest plugin that lists every skipped test at the end of a run, or with `--fail-on-skip` fails it."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="fail each test that skips, as CI does")


def is_skip(report):
    # pytest reports an expected failure as skipped too.
    return report.skipped and not hasattr(report, "wasxfail")


def reason_of(report):
    _, _, reason = report.longrepr
    return reason.removeprefix("Skipped: ")


def judged(report, config):
    if is_skip(report) and config.getoption("--fail-on-skip"):
        report.outcome, report.longrepr = "failed", f"No test may skip here: {reason_of(report)}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return judged((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return judged((yield), collector.config)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if skipped:
        terminalreporter.section("THESE TESTS DID NOT RUN, AND CI WOULD FAIL THEM", "!", yellow=True, bold=True)
    for report in skipped:
        terminalreporter.line(f"{report.nodeid}: {reason_of(report)}")
