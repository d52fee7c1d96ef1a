# A tag such as v0.1.0 makes a draft release with the wheels, the executables, the plugins and the formula.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: scripts/test
      - run: scripts/test-packages

  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-x86_64 }
          - { runner: ubuntu-24.04-arm, platform: linux-aarch_64 }
          - { runner: macos-15, platform: osx-aarch_64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      # On Linux this builds against an old glibc. A static executable could not load libclang.
      - uses: PyO3/maturin-action@v1
        with:
          manylinux: "2_28"
          args: --release --out wheels
      - name: Take the executables out of the wheel
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          mkdir -p out/release out/executables
          unzip -j wheels/*.whl '*.data/scripts/*' -d bin
          chmod +x bin/*
          bin/mutandis --version
          cp wheels/*.whl out/release
          cp bin/mutandis "out/executables/$PLATFORM"
          tar -czf "out/release/mutandis-${GITHUB_REF_NAME#v}-$PLATFORM.tar.gz" -C bin .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: out

  release:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with:
          path: out
          merge-multiple: true
      - name: Add the plugins, the sources and the formula
        run: |
          version=${GITHUB_REF_NAME#v}
          scripts/publish-plugins out/repository out/executables
          tar -czf "out/release/mutandis-$version-maven-repository.tar.gz" -C out/repository .
          source="out/release/mutandis-$version-source.tar.gz"
          git archive --prefix "mutandis-$version/" --output "$source" HEAD
          sed "1d; s|@REPOSITORY@|$GITHUB_SERVER_URL/$GITHUB_REPOSITORY|; s|@VERSION@|$version|g; s|@SHA256@|$(sha256sum "$source" | cut -c-64)|" \
            packaging/mutandis.rb > out/release/mutandis.rb
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes out/release/*
        env:
          GH_TOKEN: ${{ github.token }}
