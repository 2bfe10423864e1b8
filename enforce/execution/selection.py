"""What to run, and on which tree."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from enforce.rules.kinds import Kinds
from enforce.slices.slice import Slice
from enforce.slices.view import outside_records

# How much of a suite runs in the working tree: all of it, the changed test files if the source is the same, or the
# test files that a change can affect.
type Extent = Literal["all", "changed", "affected"]


class TestTree(NamedTuple):
    """A git tree and the kinds of its paths. It runs in a sandbox unless `is_working_tree`."""

    id: str
    kinds: Kinds
    # The slice for which the tree runs. Its lock has the time limits of tests that hang.
    active_slice: Slice | None = None
    is_working_tree: bool = False


def get_slice_tree(current: Slice, tree_id: str | None = None) -> TestTree:
    """Return `tree_id`, by default the working tree, under the kinds of `current`."""
    view = current.view()
    if tree_id and outside_records(view.objects.diff(tree_id, view.tree)):
        return TestTree(tree_id, view.kinds, current)
    return TestTree(view.tree, view.kinds, current, is_working_tree=True)


class TestSelection(NamedTuple):
    """The files of `targets`, and the whole suites in `suite_names`."""

    targets: Sequence[str] = ()
    # With None, a target runs without the rest of its suite.
    suite_names: Collection[str] | None = None
    # The runner may leave out the other tests in the files of `targets`.
    only_targets: bool = False
    # A target that the tree lacks, or that no suite owns, is skipped instead of being an error.
    skips_missing: bool = False
    # The tree's own manifests decide `suite_names`: the suites that `changed_paths` affect, or all if that is None.
    discovers_suites: bool = False
    changed_paths: Collection[str] | None = None
    extent: Extent = "all"
    writes_snapshots: bool = False
    # The report says what each file uses, if the runner can observe that.
    records_reach: bool = False


ALL_SUITES = TestSelection(discovers_suites=True)


def select_files(targets: Sequence[str], suite_names: Collection[str] | None = None) -> TestSelection:
    """Select the files of those `targets` that the tree has."""
    return TestSelection(targets, suite_names, skips_missing=True)


def select_affected_suites(changed_paths: Collection[str]) -> TestSelection:
    return TestSelection(discovers_suites=True, changed_paths=changed_paths)
