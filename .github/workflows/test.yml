name: Test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 1 * *" # monthly, to meet new releases of the dependencies before learners do

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    env:
      OMP_NUM_THREADS: 1
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - run: python -m pip install --editable ".[test]"
      - run: python -m pytest -n 2 -m "not slow"

  full:
    runs-on: ubuntu-latest
    container: python:3.15
    steps:
      - uses: actions/checkout@v6
      - run: bash .ci/run
