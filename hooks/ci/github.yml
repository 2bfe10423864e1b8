# Written by `tdd init --ci github` (tddlock). Make the job `tdd verify` a required check.
name: tddlock

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, converted_to_draft]
  merge_group:

permissions:
  contents: read

jobs:
  verify:
    name: tdd verify
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
@CHECKOUT@
      # This Python is tddlock's own. The tests run on the project's.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - name: Install tddlock
        env:
          # A pull request from a fork may get no repository variable, and so needs a source that is written here.
          TDDLOCK_SOURCE: ${{ vars.TDDLOCK_SOURCE@FALLBACK@ }}
        run: |
          if [ -z "$TDDLOCK_SOURCE" ]; then
            echo "::error::This workflow does not say where to get tddlock. Run: TDDLOCK_SOURCE=git+https://HOST/OWNER/tddlock@COMMIT tdd init --ci github"
            exit 1
          fi
          python -I -m venv "$RUNNER_TEMP/tddlock"
          "$RUNNER_TEMP/tddlock/bin/python" -I -m pip install --quiet "$TDDLOCK_SOURCE"
      # Add here whatever else your tests need, such as a system package.
@DEPENDENCIES@
      - name: Replay the branch
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
          DRAFT: ${{ github.event.pull_request.draft && '--allow-open' || '' }}
        run: |
          "$RUNNER_TEMP/tddlock/bin/tdd" verify "$BASE..HEAD" --format github ${DRAFT:+"$DRAFT"}
