name: Toolchain
description: Installs Node, and the Rust that RUSTUP_TOOLCHAIN names

runs:
  using: composite
  steps:
    - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --no-self-update
      shell: bash
    - uses: Swatinem/rust-cache@v2
      # The cache does not tell two versions of one system apart, and a release must not mix them.
      if: github.ref_type != 'tag'
    - uses: actions/setup-node@v5
      with:
        node-version: 20
