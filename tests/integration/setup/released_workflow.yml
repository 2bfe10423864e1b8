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
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install tddlock
        working-directory: ${{ runner.temp }}
        env:
          # The repository variable takes what pip does, such as git+https://HOST/OWNER/tddlock@COMMIT.
          TDDLOCK_SOURCE: ${{ vars.TDDLOCK_SOURCE || 'git+https://example.com/a/tddlock@abc' }}
        run: |
          if [ -z "$TDDLOCK_SOURCE" ]; then
            echo "::error::Set the repository variable TDDLOCK_SOURCE to where pip can get tddlock, such as git+https://HOST/OWNER/tddlock@COMMIT."
            exit 1
          fi
          python -m venv tddlock
          tddlock/bin/python -m pip install --quiet "$TDDLOCK_SOURCE"
      # Change this step to whatever your tests need.
      - name: Install the project's dependencies
        run: |
          python -m venv .venv
          .venv/bin/python -m pip install --quiet pytest
      - name: Replay the branch
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
          DRAFT: ${{ github.event.pull_request.draft && '--allow-open' || '' }}
        run: |
          "$RUNNER_TEMP/tddlock/bin/tdd" verify "$BASE..HEAD" --format github ${DRAFT:+"$DRAFT"}
# `tdd uninstall` removes this file while it is unedited. Checksum: 86730ce9edbc153f
