name: vcsdd

on:
  pull_request:
  merge_group:
  push:
    branches: @BRANCHES@
  workflow_dispatch:

permissions:
  contents: read

env:
  INSTALL_FROM: @SOURCE@
  # The machine is thrown away, so mutants may run on it even where it cannot confine them.
  VCSDD_MUTATION_UNCONFINED: "true"

defaults:
  run:
    shell: bash
    working-directory: @FOLDER@

jobs:
  # Branch protection requires this job by its name.
  vcsdd:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: recursive
          lfs: true
          persist-credentials: false
      @OWN_PYTHON@
      - name: Install vcsdd
        run: pipx install --python "$(command -v python)" "$INSTALL_FROM"
      @TOOLCHAINS@
      - name: Install what the tests need
        id: setup
        run: |
          @SETUP@
      - name: Judge the change
        run: |
          # A manual run or a first push names no base, so the default branch is taken.
          git symbolic-ref refs/remotes/origin/HEAD "refs/remotes/origin/$DEFAULT_BRANCH"
          vcsdd gate --format github
        env:
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
