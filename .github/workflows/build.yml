# Checked with actionlint. It has never run on GitHub.
name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD" && .ci/run
        shell: bash -el {0}
      - run: cpack --config build/CPackConfig.cmake
      - uses: ./.github/actions/audit
        with:
          app: build/demo/app-pruned.apk
          tare: build/tare
      - uses: actions/upload-artifact@v4
        with:
          name: tare-linux
          path: |
            build/packages/*.deb
            build/packages/*.tar.gz
            build/demo/app.apk

  cross:
    strategy:
      matrix:
        system: [windows, macos]
    runs-on: ubuntu-latest
    container: debian:12
    env:
      SYSTEM: ${{ matrix.system }}
      TARE_CACHE: /opt/tare-cache
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: /opt/tare-cache/cross
          key: ${{ matrix.system }}-${{ hashFiles('scripts/cross', 'cmake/cross/*') }}
      - run: scripts/cross "$SYSTEM" && cpack --config "build/$SYSTEM/CPackConfig.cmake"
      - uses: actions/upload-artifact@v4
        with:
          name: tare-${{ matrix.system }}
          path: build/${{ matrix.system }}/packages/tare-*.*

  # Each package, on its own system, must prune the demo's app into one that passes its audit.
  test:
    needs: [linux, cross]
    strategy:
      matrix:
        system: [windows, macos]
    runs-on: ${{ matrix.system }}-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: tare-linux
          path: linux
      - uses: actions/download-artifact@v4
        with:
          name: tare-${{ matrix.system }}
      - run: |
          cmake -E tar xf tare-*
          PATH=$(echo "$PWD"/tare-*/bin):$PATH
          tare prune linux/demo/app.apk --no-verify -o pruned.apk
          tare audit pruned.apk --html report.html
