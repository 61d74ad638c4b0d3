"""Which model the config asks for, and where its key may go."""

import logging
import os
from pathlib import Path
from urllib.parse import urlsplit

from vcsdd.llm.model import Model, ModelError
from vcsdd.llm.vendors import OPENAI, vendor_of_key, vendor_of_model
from vcsdd.workspace.config import Config, LlmConfig

HOW_TO_CONFIGURE = "Set OPENAI_API_KEY, or `llm.model` or `llm.command` in .vcsdd/config.yaml."

logger = logging.getLogger(__name__)


def model_for(analyzer: str, config: Config, root: Path) -> Model | None:
    """Choose the model that `--analyzer` asks for, or None where the rules work alone."""
    model = None if analyzer == "rules" else configured_model(config, root)
    if model is None and analyzer == "llm":
        raise ModelError("`--analyzer llm` needs a model, and none is configured.", HOW_TO_CONFIGURE)
    return model


def fall_back_to_rules(analyzer: str, error: ModelError) -> None:
    """Deal with a model's failure: `llm` insists on the model and raises it, while `auto` only warns."""
    if analyzer == "llm":
        raise error
    logger.warning("%s Using the rules analyser instead.", error)


def configured_model(config: Config, root: Path | None = None) -> Model | None:
    """Build the model that the config names, or return None if it names none.

    Settings that ask for a model but cannot work raise ModelError.
    `llm.command` runs in `root`, which is the working folder unless given.
    """
    llm = config.llm
    if llm.command:
        from vcsdd.llm.command import CommandModel

        return CommandModel(llm.command, llm.timeout, root or Path.cwd())
    variable = _key_variable(llm)
    key = os.environ.get(variable, "").strip()
    if not key and not llm.model:
        return None
    from vcsdd.llm.server import ServerModel

    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has.", "Copy the key again.")
    vendor = vendor_of_key(variable)
    name = llm.model or (vendor or OPENAI).default_model
    # OPENAI_BASE_URL goes with OpenAI's key alone.
    base_url = llm.base_url or (os.environ.get("OPENAI_BASE_URL", "").strip() if vendor is OPENAI else "")
    if base_url:
        return ServerModel(name, _checked(base_url), key, variable, llm)
    if vendor is None:
        raise ModelError(f"vcsdd cannot tell which service {variable} is for.", "Set `llm.base_url`.")
    if not key:
        fix = "Set it, or set `llm.base_url` to a server that needs no key."
        raise ModelError(f"The model {name} needs a key, and {variable} is not set.", fix)
    return ServerModel(name.removeprefix(f"{vendor.id}/"), vendor.base_url, key, variable, llm)


def _key_variable(llm: LlmConfig) -> str:
    """With only a model named, the key is that of the model's vendor."""
    if llm.model and not llm.base_url and "api_key_env" not in llm.model_fields_set:
        vendor = None if os.environ.get("OPENAI_BASE_URL") else vendor_of_model(llm.model)
        return (vendor or OPENAI).key_variable
    return llm.api_key_env


def _checked(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not base_url.isprintable():
        raise ModelError("The model's base URL is not an address.", "Write it as http://localhost:11434/v1.")
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions"), fragment="").geturl()
