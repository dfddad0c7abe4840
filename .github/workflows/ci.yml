name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  scripts:
    runs-on: ubuntu-latest
    container: ${{ matrix.image }}
    strategy:
      fail-fast: false
      matrix:
        image: ["debian:12"]
        script: [test, lint, mutants, cross, coverage]
        include:
          - { image: "debian:13", script: test }
          - { image: "ubuntu:24.04", script: test }
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates bzip2
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # A test reads the first release from the history.
      - if: matrix.script == 'cross'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$PWD" && ci/${{ matrix.script }}

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: brew install cli11 fmt nlohmann-json pugixml
      - name: Check our store, with the system's own bash and compiler
        run: /bin/bash ci/check
      - name: Check Apple's runtime
        run: build/release/bin/assoc check --objc /usr/lib/libobjc.A.dylib
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: macos-failures
          path: assoc-failures

  fuzz:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # It looks for a corpus among the artifacts of earlier runs.
    steps:
      # The actions read .clusterfuzzlite/project.yaml from the workspace to choose their image.
      - uses: actions/checkout@v4
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          language: c++
          sanitizer: address
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          fuzz-seconds: 600
          mode: code-change
          sanitizer: address
