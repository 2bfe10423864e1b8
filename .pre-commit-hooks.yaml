# The hooks ask git what changed: pre-commit's own file list leaves out deletions and renames.
- id: tdd-commit
  name: tddlock commit gate
  description: Refuses a commit that breaks the phase, the role or the locked hashes.
  entry: tdd hook pre-commit
  language: python
  language_version: python3.15
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"
- id: tdd-commit-msg
  name: tddlock commit gate, after the formatters
  description: The same check, on the index as the other hooks left it.
  entry: tdd hook commit-msg
  language: python
  language_version: python3.15
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
- id: tdd-push
  name: tddlock push gate
  description: Refuses a push of commits that break the phase or the locked hashes. It runs no tests.
  entry: tdd hook pre-push
  language: python
  language_version: python3.15
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"
