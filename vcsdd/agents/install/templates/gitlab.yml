vcsdd:
  stage: @STAGE@
  needs: []
  image: @IMAGE@
  rules:
    @RULES@
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
    GIT_SUBMODULE_FORCE_HTTPS: "true"
    VCSDD_INSTALL_FROM: @SOURCE@
    # The container is thrown away, so mutants may run in it even where it cannot confine them.
    VCSDD_MUTATION_UNCONFINED: "true"
  before_script:
    - apt-get update -qq
    # The runner fetches LFS files, but without git-lfs they would look changed.
    - apt-get install -qq --no-install-recommends git-lfs python3-venv @PACKAGES@
    # vcsdd runs on the system's Python, since the project's may be too old for it.
    - /usr/bin/python3 -m venv /opt/vcsdd
    - /opt/vcsdd/bin/pip install --quiet "$VCSDD_INSTALL_FROM"
    - ln -s /opt/vcsdd/bin/vcsdd /usr/local/bin/vcsdd
    # What the tests need.
    - |
      @SETUP@
  script:
    - |
      cd "$CI_PROJECT_DIR"/@FOLDER@
      set --
      if [ "${CI_COMMIT_BRANCH:-$CI_DEFAULT_BRANCH}" != "$CI_DEFAULT_BRANCH" ]; then
        # The whole branch is judged, or a second push would hide what the first one did.
        git fetch --quiet origin "+refs/heads/$CI_DEFAULT_BRANCH:refs/remotes/origin/$CI_DEFAULT_BRANCH"
        set -- --since "origin/$CI_DEFAULT_BRANCH"
      fi
      # In the project's folder, the report would be part of the change.
      report=$(mktemp)
      status=0
      vcsdd gate "$@" --format gitlab > "$report" || status=$?
      if [ "$status" -le 1 ]; then cat "$report" > "$CI_PROJECT_DIR/vcsdd-quality.json"; fi
      exit "$status"
  artifacts:
    when: always
    reports:
      codequality: vcsdd-quality.json
