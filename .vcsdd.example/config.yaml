# Every setting, at its default unless a comment says otherwise. A blank value means "not set".
# A variable such as VCSDD_LLM_MODEL or VCSDD_TESTS_COMMAND overrides the file.

llm:
  # With no model, key or command, the rules analyser does the work.
  model:                        # any model that the server knows
  base_url:                     # an OpenAI-compatible server, such as http://localhost:11434/v1
  api_key_env: OPENAI_API_KEY   # the variable that holds the key; ANTHROPIC_API_KEY implies Anthropic's server
  timeout: 120                  # seconds for one call
  max_retries: 2                # after a rate limit or a server error
  temperature:                  # left to the server, since some models refuse any value
  max_reply_tokens: 12000       # the longest reply, hidden reasoning included
  max_cost_per_spec: 0.50       # USD; a call that could cost more is not made
  command:                      # instead of a server: an agent's CLI that reads a prompt on stdin

feedback:
  auto_amend_spec: false        # amend without --apply; a weakening amendment is still held
  max_suggestions: 10           # how many failures are explained; all are routed
  include_code_snippets: true   # ask the model for code, and quote source in the report
  locate: true                  # run failed tests again, to find the fault and tell flaky tests
  try_fixes: true               # run a fix in a confined copy before showing it

verification:
  timeout_per_check: 120        # seconds, unless the check gives its own

tests:
  # What the red and green gates run. It must list every test, or write a JUnit report to {junit}.
  command: python3 -m unittest -v   # default: python -m pytest --junitxml={junit}
  paths: ["tests/**"]               # default: the usual names of test files and folders
  timeout: 1800                     # seconds for the suite, and for each proof
  reports: []                       # folders in which the command leaves JUnit reports, if it has no {junit}

source:
  paths: ["shop/**"]            # default: src/** and files in common programming languages

gates:
  # Refuse an untested requirement at `complete`, even when some new tests cite no requirement.
  require_links: true

git:
  # Commit the feature's files and tag the phase after each `vcsdd advance`, as --commit does.
  commit: false

mutation:
  # Run the tests on wrong versions of the changed code, on the way into phase 3.
  enabled: true
  # Globs for source files that must never run in a wrong form.
  exclude: []
  # Seconds for one run of `vcsdd mutate`.
  budget: 60
  # Folders outside the scratch copy that the tests must write to.
  writable: []
  # Let the tests, and so the mutants, connect to services such as a database.
  network: false
  # Run mutants even on a system that cannot confine them, such as Windows.
  unconfined: false

voice:
  # With the semantic extra, the embedding model that reads comments: a name on the hub, a folder, or none.
  model: Xenova/all-MiniLM-L6-v2

# Failed review rounds in a row before a person must decide.
limits:
  "1c": 3
  # "3": 3                      # left unset, it is 3 in lean mode and 5 in strict mode
  "6": 2

# Your own finding categories, each with the phase that fixes it: 1a, 1b, 2a, 2b, 2c or 5.
routing: {}                     # such as {accessibility: 2b}
