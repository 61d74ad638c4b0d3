# The child pipeline that vcsdd.yml starts: this job runs once for each changed feature.

workflow:
  rules:
    - when: always

.vcsdd-feature:
  image: @IMAGE@
  variables:
    VCSDD_INSTALL_FROM: @SOURCE@
    VCSDD_MUTATION_UNCONFINED: "true"
    VCSDD_PROJECT_FOLDER: @FOLDER@
  before_script:
    @TOOLCHAINS@
    - python -m venv /opt/vcsdd
    - /opt/vcsdd/bin/pip install --quiet "$VCSDD_INSTALL_FROM"
    - ln -s /opt/vcsdd/bin/vcsdd /usr/local/bin/vcsdd
    - cd "$VCSDD_PROJECT_FOLDER"
    # What the checks need.
    - |
      @SETUP@
  script:
    - |
      cd "$CI_PROJECT_DIR/$VCSDD_PROJECT_FOLDER"
      failed=0
      set --
      if [ "$VCSDD_AUDIT" = yes ]; then vcsdd audit "$VCSDD_TARGET" || failed=1; fi
      if [ "$VCSDD_VERIFY" = yes ]; then
        set -- -r "$(mktemp -d)/verify.json"
        # Before phase 2b, failing checks are expected.
        vcsdd verify "$VCSDD_TARGET" --format json > "$2" || [ "$VCSDD_MUST_PASS" = no ] || failed=1
      fi
      if [ "$VCSDD_FEEDBACK" = yes ]; then
        vcsdd feedback "$VCSDD_TARGET" --dry-run "$@" --format gitlab > "$CI_PROJECT_DIR/vcsdd-quality.json" || failed=1
        # The same findings, for whoever reads the log.
        vcsdd feedback "$VCSDD_TARGET" --dry-run "$@" --analyzer rules || failed=1
      fi
      [ "$failed" = 0 ]
  artifacts:
    when: always
    reports:
      codequality: vcsdd-quality.json
