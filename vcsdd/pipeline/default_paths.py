"""Where specs, tests and source are, until someone says. The hook loads this: import nothing."""

SPEC_HOMES = ("specs", ".kiro/specs", "openspec/specs", "kitty-specs")
OPENSPEC_CHANGES = "openspec/changes"

_CODE = (  # noqa: SIM905
    "c cc cpp cs cxx cjs css dart ex exs go h hpp hs java js jsx kt lua m mjs ml php py pyi rb rs scala sh "
    "sql svelte swift ts tsx vue zig"
).split()

# A file that matches both lists is a test.
TEST_PATHS = (
    "**/tests/**",
    "**/test/**",
    "**/__tests__/**",
    "test.js",
    "**/test_*.py",
    "**/tests.py",
    "**/tests_*.py",
    "**/conftest.py",
    "**/*_test.*",
    "**/*_spec.rb",
    "**/*.test.*",
    "**/*.spec.*",
)
CODE_SUFFIXES = tuple(f".{extension}" for extension in _CODE)
SOURCE_PATHS = ("src/**", *(f"**/*{suffix}" for suffix in CODE_SUFFIXES))
# In a spec folder: the tests that were accepted for its requirements.
LINKS_FILE = "links.yaml"
