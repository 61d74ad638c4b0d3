"""Masking hides credentials, and leaves alone the text that only resembles them."""

import pytest

from tests.features import FeatureFiles, finding
from vcsdd.workspace.secrets import mask_secrets


@pytest.mark.parametrize(
    "text",
    [
        "Set `PRIMARY_KEY=customer_id`.",
        "SORT_KEY=createdAt,FOREIGN_KEY=orders.customer_id",
        "CACHE_KEY=user:{id}:profile_v2 and PARTITION_KEY=timestamp",
        "HOTKEY=Ctrl+Shift+P, MONKEY=capuchin",
        "EOS_TOKEN=end_of_text",
        'token = "identifier"',
        "API_KEY=$OPENAI_API_KEY PASSWORD=${DB_PASSWORD} SECRET=<your-secret>",
        'API_KEY=os.environ["API_KEY"]',
        'password: "{{vault.password}}"',
        "postgres://app:${DB_PASSWORD}@db and postgres://user:password@db",
        "Call hf_hub_download_with_retry, with Bearer authentication-scheme.",
    ],
)
def test_names_and_placeholders_are_kept(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("Use `PRIMARY_KEY={}`.", "Zk3vQ9xT1mB7pLw2Yc8R=="),
        ("STRIPE_KEY={}", "9f86d081884c7d659a2feaa0"),
        ("MAPS_KEY={}", "qzjxkvbwmfpt"),
        ("NPM_TOKEN={}", "123e4567-e89b-12d3-a456-426614174000"),
        ("DB_PASSWORD={}", "correct_horse"),
        ("DB_PASSWORD={}", "$ecretPass1"),
        ("API_KEY={}", "correct-horse"),
        ("JWT_SIGNING_KEY={}", "correct-horse"),
        ("SORT_KEY=created_at&API_KEY={}", "correct-horse"),
        ('{{"accessToken": "{}"}}', "correct-horse"),
        ("postgres://app:{}@db", "horse"),
        ("Bearer {}", "Zk3vQ9xT1mB7pLw2Yc8R"),
    ],
)
def test_credentials_are_masked(template, secret):
    assert mask_secrets(template.format(secret)) == template.format("[secret]")


def test_a_variable_is_masked_only_if_it_holds_a_credential(monkeypatch):
    harmless = {"PRIMARY_KEY": "customer_id", "TOKEN_FILE": "/run/app/token", "SECRET_NAME": "billing-prod"}
    secret = {"DB_PASSWORD_PROD": "correct_horse", "CI_TOKEN": "battery-staple", "MAPS_KEY": "Zk3vQ9xT1mB7"}
    for name, value in (harmless | secret).items():
        monkeypatch.setenv(name, value)
    assert [mask_secrets(value) for value in harmless.values()] == list(harmless.values())
    assert {mask_secrets(value) for value in secret.values()} == {"[secret]"}


def test_an_amendment_keeps_a_column_name_and_loses_a_password(project):
    files = FeatureFiles(project).left_by_plugin("3")
    description = "FR-001 must say PRIMARY_KEY=customer_id and not DB_PASSWORD=correct_horse here."
    files.review("sprint-1", finding("spec_gap", description=description))
    files.run("feedback", "--apply")
    assert "PRIMARY_KEY=customer_id" in project.read(files.spec)
    assert "correct_horse" not in project.read(files.spec)
