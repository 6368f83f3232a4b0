# Pushing a tag such as v0.1.0 builds shaderfit for each system and drafts a release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, system: linux-x86_64, binary: shaderfit }
          - { runner: macos-latest, system: macos-arm64, binary: shaderfit }
          - { runner: windows-latest, system: windows-x86_64, binary: shaderfit.exe }
    runs-on: ${{ matrix.runner }}
    env:
      NAME: shaderfit-${{ matrix.system }}
      BINARY: target/release/${{ matrix.binary }}
      CARGO_INCREMENTAL: "0"
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update && rustup default stable
      - run: cargo build --release --locked
      - name: Fit an example with the binary
        run: |
          "$BINARY" fit assets/gallery/logo.png --shader shaders/gallery/logo.glsl --device cpu --budget 5 -o fitted.glsl
      - name: Pack
        run: |
          mkdir "$NAME" dist
          # With what the manual shows and runs.
          cp -r "$BINARY" README.md CONTRIBUTING.md LICENSE assets docs screenshots shaders "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$NAME.zip" "$NAME"
          else
            tar czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist/*

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum shaderfit-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" shaderfit-* SHA256SUMS --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
