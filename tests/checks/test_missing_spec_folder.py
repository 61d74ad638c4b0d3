"""A spec folder that has gone takes its checks with it."""

from tests.features import FeatureFiles


def test_feedback_is_refused_though_a_review_stands(project):
    feature = FeatureFiles(project).write_spec()
    feature.checks({"id": "unit", "command": "false"})
    assert project.run("init", "greet").code == 0
    feature.advance("1b", "1c")
    feature.review("spec/iteration-1")
    (project.root / "specs/greet").rename(project.root / "moved")

    refused = feature.run("feedback")

    assert refused.code == 2
    assert "specs/greet, is missing" in refused.stderr
