name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: swift:6.3-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: apt-get update -qq && apt-get install -qq -y make
      - run: bash .ci/run

  swift:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        swift: ['6.0', '6.1', '6.2', '6.3']
    container: swift:${{ matrix.swift }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -qq -y make
      - run: make demo test

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: brew install nginx brotli zstd
      - run: make test demo

  ios:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - working-directory: .ci/simulator
        run: |
          device=$(xcrun simctl list devices available iPhone | grep -oE '[0-9A-F-]{36}' | tail -1)
          xcodebuild test -scheme Simulator-Package -destination "id=$device"
