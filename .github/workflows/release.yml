name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  # Each runner can run what it builds, which the completions and man pages need.
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: windows-2025, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      # So that the Visual C++ runtime need not be installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: cargo xtask dist --target "$TARGET"
      - run: cp target/unpacked/LICENSES-OF-DEPENDENCIES .
      - if: runner.os != 'Linux'
        run: pipx run --spec "maturin>=1.9,<2" maturin build --release --target "$TARGET" --out target/dist
      # The binaries are static, so one wheel is for glibc and musl alike.
      - if: runner.os == 'Linux'
        run: pipx run --spec "maturin>=1.9,<2" maturin build --release --target "$TARGET" --out target/dist --compatibility manylinux2014 musllinux_1_1
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist/*

  publish:
    needs: [checks, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v5
        with:
          path: target/dist
          merge-multiple: true
      - name: Check that the tag is the version that was built
        run: test -f "target/dist/kubesettle-${GITHUB_REF_NAME#v}-linux-amd64.tar.gz"
      - run: cargo xtask krew "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/dist/* packaging/install.sh
        env:
          GH_TOKEN: ${{ github.token }}
