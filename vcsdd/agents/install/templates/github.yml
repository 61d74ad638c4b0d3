name: vcsdd

on:
  pull_request:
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
  select:
    name: Find the changed features
    runs-on: ubuntu-latest
    outputs:
      jobs: ${{ steps.select.outputs.jobs }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      @OWN_TOOLCHAIN@
      - name: Install vcsdd
        run: pipx install --python "$(command -v python)" "$INSTALL_FROM"
      - id: select
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: |
          # With no base to compare with, as on a first push or a manual run, every feature is checked.
          since=()
          if git cat-file -e "$BASE^{commit}" 2>/dev/null; then since=(--changed-since "$BASE"); fi
          matrix=$(vcsdd status --all "${since[@]}" --format matrix)
          echo "jobs=$matrix" >> "$GITHUB_OUTPUT"

  check:
    name: ${{ matrix.TARGET }}
    needs: select
    if: needs.select.outputs.jobs != '[]'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.select.outputs.jobs) }}
    env:
      TARGET: ${{ matrix.TARGET }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      @TOOLCHAINS@
      - name: Install vcsdd
        run: pipx install --python "$(command -v python)" "$INSTALL_FROM"
      - name: Install what the checks need
        id: setup
        run: |
          @SETUP@
      - name: Audit the records
        if: matrix.AUDIT == 'yes'
        run: |
          # The report quotes other people's text, which must not be taken for workflow commands.
          token=$(python -I -c "import secrets; print(secrets.token_hex())")
          echo "::stop-commands::$token"
          trap 'echo "::$token::"' EXIT
          vcsdd audit "$TARGET"
      - name: Run the checks
        if: ${{ !cancelled() && steps.setup.outcome == 'success' && matrix.VERIFY == 'yes' }}
        # Before phase 2b, failing checks are expected.
        continue-on-error: ${{ matrix.MUST_PASS == 'no' }}
        run: vcsdd verify "$TARGET" --format json > "$RUNNER_TEMP/verify.json"
      - name: Explain the failures
        if: ${{ !cancelled() && steps.setup.outcome == 'success' && matrix.FEEDBACK == 'yes' }}
        run: |
          report=()
          if [ -s "$RUNNER_TEMP/verify.json" ]; then report=(-r "$RUNNER_TEMP/verify.json"); fi
          vcsdd feedback "$TARGET" --dry-run "${report[@]}" --format github

  # The matrix's job names vary, so this is the one to require in branch protection.
  vcsdd:
    needs: [select, check]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - working-directory: .
        env:
          SELECT: ${{ needs.select.result }}
          CHECK: ${{ needs.check.result }}
        run: "[[ $SELECT == success && ($CHECK == success || $CHECK == skipped) ]]"
