# Finds the changed features, and checks each in a child pipeline: see vcsdd-feature.yml.

vcsdd-select:
  stage: @STAGE@
  needs: []
  image: @IMAGE@
  variables:
    GIT_DEPTH: "0"
    VCSDD_INSTALL_FROM: @SOURCE@
    VCSDD_MUTATION_UNCONFINED: "true"
    VCSDD_PROJECT_FOLDER: @FOLDER@
  before_script:
    - python -m venv /opt/vcsdd
    - /opt/vcsdd/bin/pip install --quiet "$VCSDD_INSTALL_FROM"
    - ln -s /opt/vcsdd/bin/vcsdd /usr/local/bin/vcsdd
  script:
    - |
      if [ -n "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}" ]; then
        base=$CI_MERGE_REQUEST_DIFF_BASE_SHA
      elif [ "${CI_COMMIT_BRANCH:-$CI_DEFAULT_BRANCH}" = "$CI_DEFAULT_BRANCH" ]; then
        base=$CI_COMMIT_BEFORE_SHA
      else
        git fetch --quiet origin "$CI_DEFAULT_BRANCH"
        base=$(git merge-base FETCH_HEAD HEAD || true)
      fi
      # With no base to compare with, as on a first push or a manual run, every feature is checked.
      cd "$VCSDD_PROJECT_FOLDER"
      set --
      if git cat-file -e "$base^{commit}" 2>/dev/null; then set -- --changed-since "$base"; fi
      found=$(vcsdd status --all "$@" --format matrix)
      python -I - "$found" > "$CI_PROJECT_DIR/vcsdd-jobs.yml" <<'PYTHON'
      import json, sys
      # A parent's variables override its child's, so these have names that no project uses.
      jobs = [{"VCSDD_" + name: value for name, value in job.items()} for job in json.loads(sys.argv[1])]
      matrix = {"extends": ".vcsdd-feature", "parallel": {"matrix": jobs}}
      nothing = {"image": "@IMAGE@", "script": ["echo No feature has changed."]}
      print(json.dumps({"include": [{"local": ".gitlab/vcsdd-feature.yml"}], "vcsdd": matrix if jobs else nothing}))
      PYTHON
  artifacts:
    paths: [vcsdd-jobs.yml]

vcsdd:
  stage: @STAGE@
  needs: [vcsdd-select]
  trigger:
    include:
      - artifact: vcsdd-jobs.yml
        job: vcsdd-select
    strategy: depend
