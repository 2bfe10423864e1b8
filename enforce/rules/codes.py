"""Every refusal code and kind of notice. Programs rely on these, so a released code keeps its name and its meaning."""

from typing import Literal

# fmt: off
NoticeKind = Literal[
    "amendment", "override", "dispute", "abandoned", "review", "reverted", "open", "policy", "wiring", "reclassified",
    "source-outside-slice", "test-outside-slice", "test-rewritten", "test-gone", "test-skipped", "known-failure",
    "merge-resolution", "squash", "joined", "green-hidden", "red-unsure", "red-partial", "red-shared", "base-unknown",
    "expectation-changed", "feature-removed", "test-loosened", "edit-unjudged", "code-first", "red-hangs",
    "not-run", "check-config", "data-changed", "embedded-test-changed",
    "fitted", "unexecuted", "survivor", "not-probed", "unreviewed", "flaky-test",
]
Code = Literal[
    # A notice that `fail_on` lists is refused under its own name.
    NoticeKind,
    # The command line, the config and the machine.
    "usage", "no-such-path", "no-such-test", "no-such-slice", "outside-repository", "unknown-role", "invalid-config",
    "invalid-settings", "newer-version", "busy", "interrupted", "system-error", "internal-error",
    # git.
    "not-a-repository", "git-failed", "commit-failed", "no-base", "shallow-clone", "unknown-revision",
    # A run that gives no verdict.
    "no-runner", "runner-missing", "runner-crashed", "runner-timeout", "run-incomplete", "bad-report", "foreign-code",
    "output-too-large", "setup-failed", "sandbox-unavailable", "sandbox-differs", "fails-at-base", "no-test-passes",
    # RED and GREEN.
    "no-tests", "red-passes", "red-skipped", "red-lost", "wrong-reason", "other-failure", "test-in-source", "unsteady",
    "named-fails", "named-missing", "named-not-passed", "regression", "new-failure", "test-vanished", "suite-red",
    "nothing-changed", "changed-by-run", "build-failed",
    # Phases, and what they freeze.
    "no-slice", "slice-open", "slice-parked", "refactor-open", "wrong-phase", "slice-required", "source-before-red",
    "source-paused", "source-since-green", "outside-scope", "frozen-path", "frozen-changed", "frozen-added",
    "frozen-deleted", "control-path", "not-frozen", "needs-reason", "needs-force", "version-lost", "not-stale",
    "not-committed", "tree-in-use",
    # Roles and hooks.
    "role-path", "role-command", "skips-hooks", "guard-failed", "gate-timeout", "unverified", "bad-dispute",
    "hook-off", "hook-broken",
    # Commits and their replay.
    "lock-missing", "lock-tampered", "lock-not-staged", "test-not-staged", "receipt-mismatch", "known-failure-passed",
    "tip-fails", "test-fails", "unproved",
    # Review.
    "review-required", "review-pending", "review-failed", "review-lapsed", "review-too-weak", "own-review",
    "partner-review", "too-few-reviewers", "not-a-reviewer", "already-reviewed", "no-decision-due", "invalid-verdict",
    "overall-verdict", "missing-axis", "unanswered-concern", "invalid-rubric",
    # The board and `tdd run`.
    "board-tampered", "invalid-goal", "goal-exists", "invalid-plan", "invalid-item", "unknown-item", "duplicate-item",
    "dependency-cycle", "item-blocked", "item-needed", "no-check", "check-failed", "negative-passed", "negative-broken",
    "dirty-tree", "no-agent", "agent-failed", "agent-stopped", "agent-unavailable", "audit-conflict", "head-moved",
    "merge-failed", "plan-ready", "budget-spent", "not-converged",
    # Pairs and `tdd ping`.
    "no-pair", "pair-exists", "pair-full", "pair-read-only", "no-partner", "not-in-pair", "not-your-seat",
    "name-in-use", "unknown-name", "not-proposed", "own-proposal", "not-agreed", "not-your-turn", "turn-not-taken",
    "vague-ask", "no-lane", "other-lane", "lane-overlap", "lane-in-progress", "shared-worktree", "change-requested",
    "out-of-order", "proposal-changed", "heads-differ", "not-stalled", "partner-stalled", "wait-timeout", "no-tmux",
    "tmux-failed", "no-agents", "unknown-agent", "ambiguous-agent", "no-idle-agent", "agent-absent", "agent-busy",
    "agent-in-use", "agent-offline", "ping-self", "ping-not-sent", "ping-timeout", "not-hardened",
]
# fmt: on
