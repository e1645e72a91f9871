# Lints and tests each change. A tag such as v0.1.0 also publishes a release.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - run: scripts/lint

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - if: runner.os == 'Linux'
        run: scripts/test
      # The tests of native code need OpenMP and LeakSanitizer, which the C compilers here lack.
      - if: runner.os != 'Linux'
        run: |
          cargo test --locked --workspace --exclude futhark-ir
          cargo test --locked --package futhark-ir --bins --test end_to_end

  install:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          # Cargo cannot fetch from a shallow clone.
          fetch-depth: 0
      - uses: ./.github/actions/toolchain
      - run: scripts/test-install

  pack:
    if: github.ref_type == 'tag'
    needs: [lint, test, install]
    strategy:
      matrix:
        include:
          # A binary needs the glibc that it was linked with, or a newer one.
          - { os: ubuntu-22.04, platform: linux-x64 }
          - { os: ubuntu-22.04-arm, platform: linux-arm64 }
          - { os: macos-15, platform: darwin-arm64 }
          - { os: macos-15-intel, platform: darwin-x64 }
          - { os: windows-2025, platform: win32-x64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - run: scripts/package-release "${GITHUB_REF_NAME#v}" ${{ matrix.platform }}
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: target/dist/
          if-no-files-found: error

  publish:
    needs: pack
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - run: |
          sha256sum futhark-ir-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes futhark-ir-* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
