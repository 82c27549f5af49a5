name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      # Debian 12, as root. The tests of live ports and of Slurm make network namespaces.
      image: golang:1.26-bookworm
      options: --privileged --init --shm-size 1g
    env:
      # A .tar.gz of the folder "shared", which the repository does not hold. See CONTRIBUTING.md.
      SHARED_URL: ${{ vars.IBSCRIPT_SHARED_URL }}
    steps:
      - uses: actions/checkout@v4
        with:
          path: main
          persist-credentials: false

      - name: Fetch the capture collection
        if: env.SHARED_URL != ''
        shell: bash
        run: curl --fail --silent --show-error --location "$SHARED_URL" | tar -xz --no-same-owner shared

      - name: Do without the capture collection
        if: env.SHARED_URL == ''
        run: |
          echo "::warning::IBSCRIPT_SHARED_URL is not set, so the tests on the capture collection are skipped."
          echo IBSCRIPT_NO_SHARED=true >>"$GITHUB_ENV"

      # .ci/run installs DuckDB, cocotb and their like with it.
      - uses: mamba-org/setup-micromamba@v2

      - run: .ci/run
        working-directory: main
