"""Keep keys out of checks, prompts, logs and saved files."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import StringIO
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Finding
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes

MASK = "[secret]"
_MODEL_KEYS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "AZURE_OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
)
_SECRET_NAME = re.compile(
    r"(?:^|_)(?:KEYS?|APIKEY|AUTH|PAT|DSN)(?:_|$)|SECRET|CREDENTIAL|TOKEN|PASS|_PWD$", re.I
)
# Files that hold no real values, and are meant to be committed.
_SAMPLE_ENDINGS = (".example", ".sample", ".template", ".dist", ".defaults")
_SHORTEST_SECRET = 8
_SECRETS_FILE = re.compile(
    r"(?i)(?:^|/)(?:\.env[^/]*|\.(?:netrc|npmrc|pypirc|pgpass)|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|\.?(?:secrets?|credentials)(?:\.(?:json|ya?ml|toml|ini))?|[^/]*\.(?:env|pem|key|p12|pfx|jks|tfvars))$"
)
# Under these names even plain words are a credential. Any other key or token may be a column or a symbol.
_CREDENTIAL_NAME = re.compile(
    r"secret|passw|passphrase|_pass$|_pwd$|credential|(?:api|access|admin|app|auth|bearer|bot|client|crypt|cryption|deploy|hmac|jwt"
    r"|licen[cs]e|master|private|refresh|service|session|signing|ssh)[_-]?(?:key|token)",
    re.I,
)
_ABOUT_A_CREDENTIAL = re.compile(r"_(?:FILE|PATH|DIR|NAME|TYPE|HEADER|FIELD|PREFIX)$", re.I)
_PLACEHOLDER = re.compile(
    r"\$[A-Z_]+|\$\{\w+\}|\$\([a-z]+|%[A-Z_]+%|<[A-Za-z_|/-]+>|\$?\{\{[\w.]+\}\}|\{[a-z_.]+\}|password"
    r"|(?:os\.environ|os\.getenv|process\.env)\b[\w.(\[]*"
)
_WORD = re.compile(r"[A-Z]{1,14}|[A-Za-z][a-z]{0,13}(?:[A-Z][a-z]{2,13})*(?:I[Dd]|At|By|On)?\d?|\d{1,2}")
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{5}|[B-DF-HJ-NP-TV-XZ]{5}")
_LONGEST_PHRASE = 100
# Each shape has lower-case hints, one of which a text must hold for the far slower search to be worth it.
# Group 1 is the label before the secret, which is kept.
_CERTAIN_SHAPES = {
    r"()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*"
    r"(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?": ("-----begin ",),
    r"()\b(?:[sr]k_live_|glpat-|xox[abprs]-|AIza)[\w-]{16,}": ("_live_", "glpat", "xox", "aiza"),
    r"()\b(?:gh[pousr]_|github_pat_)[\w-]{16,}": ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b": ("akia", "asia"),
    r"()(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}": (".eyj",),
}
# Ordinary text takes these shapes too, so the label and the value decide.
_POSSIBLE_SHAPES = {
    r"()\b(?:sk-|hf_)[\w-]{16,}": ("sk-", "hf_"),
    r"(\bBearer )[\w.~+/=-]{16,}": ("bearer ",),
    r"(://[^\s:/@]{1,100}:)[^\s/@]{1,200}(?=@)": ("://",),
    r"""(?i)((?<![\w-])[\w-]*?(?:api[_-]?key|secret|secret[_-]?(?:access[_-]?)?key|token|passw(?:or)?d)"""
    r"""["']? ?[:=] ?["'])[^\s"']{8,200}(?=["'])""": ("key", "secret", "token", "passw"),
    r"(\b\w*(?:KEY|SECRET|TOKEN|PASSWORD)=)[^\s\"']{8,}": ("key=", "secret=", "token=", "password="),
}


@dataclass(frozen=True)
class Secrets:
    """Where a project keeps its secrets: the variable with the model's key, and its `.env` files."""

    key_variable: str = ""
    root: Path | None = None

    def environment(self) -> dict[str, str]:
        """The environment for a check or a test run, which has no business with the model's key."""
        return {
            name: value for name, value in os.environ.items() if name not in (self.key_variable, *_MODEL_KEYS)
        }

    def values(self) -> set[str]:
        """What must never be shown."""
        return self._in_env_files | {
            value
            for name, value in os.environ.items()
            if len(value) >= _SHORTEST_SECRET
            and (name == self.key_variable or _is_secret_variable(name, value))
        }

    @cached_property
    def _in_env_files(self) -> set[str]:
        """Whatever its name, a value there is secret unless it is plain words, such as `development`."""
        files = (
            [file for depth in range(3) for file in self.root.glob("*/" * depth + ".env*")]
            if self.root
            else []
        )
        return {
            value
            for file in files
            if file.is_file() and not file.name.endswith(_SAMPLE_ENDINGS)
            for name, value in _settings_in(file)
            if len(value) >= _SHORTEST_SECRET
            and (_is_secret_variable(name, value) or not _reads_as_words(value))
        }


# For text that comes from no project.
IN_ENVIRONMENT = Secrets()


def mask_secrets(text: str, secrets: Secrets = IN_ENVIRONMENT) -> str:
    """Hide the values of the secrets, and anything shaped like a key."""
    if len(text) < _SHORTEST_SECRET:
        return text
    for value in sorted(secrets.values(), key=len, reverse=True):
        text = text.replace(value, MASK)
    lowered = text.lower()
    for shape, hints in (_CERTAIN_SHAPES | _POSSIBLE_SHAPES).items():
        if any(hint in lowered for hint in hints):
            text = re.sub(shape, rf"\1{MASK}" if shape in _CERTAIN_SHAPES else _masked_if_secret, text)
    return text


def _settings_in(file: Path) -> list[tuple[str, str]]:
    from dotenv.parser import parse_stream

    try:
        bindings = parse_stream(StringIO(searchable_text(read_bytes(file))))
    except InputError:
        return []
    return [(binding.key, binding.value) for binding in bindings if binding.key and binding.value]


def _is_secret_variable(name: str, value: str) -> bool:
    if not _SECRET_NAME.search(name) or _PLACEHOLDER.fullmatch(value):
        return False
    is_credential = _CREDENTIAL_NAME.search(name) or re.search("(?i)TOKEN(?:_|$)", name)
    return bool(is_credential and not _ABOUT_A_CREDENTIAL.search(name)) or not _reads_as_words(value)


def is_secrets_file(name: str) -> bool:
    """Whether a file's name says that it holds keys or passwords, so that it is never copied or shown."""
    return _SECRETS_FILE.search(name) is not None


def _masked_if_secret(found: re.Match[str]) -> str:
    label, rest = found[1], found.string[found.end(1) : found.end()]
    # A value without quotes runs on into the punctuation of its sentence.
    value = rest.rstrip("`.,;)") if label.endswith("=") else rest
    if _PLACEHOLDER.fullmatch(value):
        return found[0]
    if label.startswith("://") or _CREDENTIAL_NAME.search(label) or not _reads_as_words(value):
        return label + MASK + rest[len(value) :]
    # What follows a label may hold another assignment.
    return label + (mask_secrets(rest) if label else rest)


def _reads_as_words(value: str) -> bool:
    """Whether a person wrote this as a name, such as `customer_id`. A generated key does not read so."""
    if len(value) > _LONGEST_PHRASE or "secret" in value.lower() or _UNPRONOUNCEABLE.search(value):
        return False
    return all(map(_WORD.fullmatch, re.findall(r"[^\W_]+", value)))


def mask_findings(findings: Sequence[Finding], secrets: Secrets) -> tuple[Finding, ...]:
    """Hide any secrets that the findings quote."""
    texts = [
        [finding.description, finding.advice, *(place.snippet for place in finding.evidence)]
        for finding in findings
    ]
    # One pass over all of them settles the usual case, in which there is nothing to hide.
    joined = "\n".join(text for own_texts in texts for text in own_texts)
    if mask_secrets(joined, secrets) == joined:
        return tuple(findings)
    masked = []
    for finding, own_texts in zip(findings, texts, strict=True):
        description, advice, *snippets = (mask_secrets(text, secrets) for text in own_texts)
        places = tuple(replace(e, snippet=text) for e, text in zip(finding.evidence, snippets, strict=True))
        masked.append(replace(finding, description=description, advice=advice, evidence=places))
    return tuple(masked)
