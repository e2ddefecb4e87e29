name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A Linux build runs only where glibc is as new as the builder's, hence the older Ubuntu.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: python packaging/dev.py test
      - run: python packaging/dev.py lint
        if: runner.os == 'Linux'
      - run: python packaging/dev.py build
      - run: python packaging/dev.py smoke
      - uses: actions/upload-artifact@v4
        with:
          name: chromaseg-${{ runner.os }}
          path: dist/chromaseg-*
          compression-level: 0
          if-no-files-found: error
