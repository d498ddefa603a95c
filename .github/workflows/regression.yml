name: Speed regressions

on:
  pull_request:
    paths: ["Cargo.*", "pyproject.toml", "benches/**", "python/**", "rust/**"]

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # HEAD merges the pull request into its first parent
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: scripts/setup "[test]"
      - run: .venv/bin/python benches/regression.py HEAD^ HEAD | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash # adds pipefail
