import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.agents.hooks import FEATURE, refusal, start_feature, tool_event
from vcsdd.codebase.shell_words import split_commands


@pytest.fixture
def run(project):
    start_feature(project, "2a")
    project.write("src/cart.py", "")
    return lambda command: refusal(tool_event(project, "Bash", command=command))


@pytest.mark.parametrize(
    "command",
    [
        "vcsdd approve --reason ok",
        "cd src && ../.venv/bin/vcsdd approve cart --reason 'the user agrees'",
        "vcsdd status\nvcsdd approve",
        "python -m vcsdd approve",
        "uv run vcsdd \\\n  approve",
        "NO_COLOR=1 'vcsdd' \"approve\" | tail",
        "bash -lc 'vcsdd approve --reason ok'",
        'echo "$(vcsdd approve --reason ok)"',
        "echo `vcsdd approve`",
        "vcsdd approve --reason --help",
        "vcsdd review-plan plan.md --another-round 'it is mended'",
        "uv run vcsdd review-plan --another-round=mended plan.md",
    ],
)
def test_an_agent_may_not_approve(run, command):
    assert "a person's decision" in run(command)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo x>src/new.py", "src/new.py is a source file"),
        ("cat <<'EOF' >> \"src/my cart.py\"\nit's\nEOF", "src/my cart.py is a source file"),
        ("cat > a.md <<EOF\ntext\nEOF\ntouch src/b.py", "src/b.py"),
        ("cd src; echo x | tee -a data.json", "src/data.json"),
        ("(cd docs && ls); echo x > src/data.json", "src/data.json"),
        ("sed -i.bak 's/a/b/' src/cart.py", "src/cart.py"),
        ("cp notes.txt src", "src/notes.txt"),
        ("git mv src/cart.py old.txt", "src/cart.py"),
        (f"pytest &> {FEATURE}/evidence/sprint-1-red-phase.log", "own records"),
        (f"jq . x > tmp && mv tmp {FEATURE}/state.json", "own records"),
        ("rm -rf .vcsdd", "own records"),
        (f"rm -r {FEATURE}/reviews", "own records"),
        ("touch .vcsdd/config.yaml src/a.py", "src/a.py"),
    ],
)
def test_a_plain_write_from_the_shell_is_judged_like_any_other(run, command, cause):
    assert cause in run(command)


@pytest.mark.parametrize(
    "command",
    [
        "vcsdd status && vcsdd advance 2>&1 | tail",
        "vcsdd approve --help",
        "vcsdd review-plan plan.md",
        "echo ask them to run vcsdd approve",
        "grep -rn 'vcsdd approve' docs # then vcsdd approve",
        'git commit -m "$(cat <<\'EOF\'\nSay why\n\nvcsdd approve "a > src/b.py" isn\'t (yet) run\nEOF\n)"',
        "cat > tests/test_cart.py <<-EOF\n\tassert total > src/cart.py\n\tEOF",
        f"cat {FEATURE}/state.json src/cart.py > /dev/null",
        "sed -n 1,20p src/cart.py",
        "sed -i 's/old.py/new.py/;s/x/y.c' README.md",
        "cp src/cart.py notes.txt",
        "python < src/cart.py",
        'echo x > "$TMPDIR/probe.py"',
        'cd "$(mktemp -d)" && touch probe.py',
        "cd .. && touch probe.py",
        "echo 'never closed",
    ],
)
def test_reading_and_mentioning_are_left_alone(run, command):
    assert run(command) is None


@given(st.text("a \n\\'\"`$()<>&|;#-2", max_size=40), st.sampled_from([1, 300]))
def test_any_text_is_split_without_error(text, times):
    assert all(isinstance(word, str) for command in split_commands(text * times) for word in command.words)
