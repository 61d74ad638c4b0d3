"""A model behind any OpenAI-compatible server, through the `openai` SDK."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from vcsdd.llm.model import ModelError, ModelTimeout, Reply
from vcsdd.llm.prices import amount, price
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.config import LlmConfig
from vcsdd.workspace.secrets import MASK, mask_secrets

_CHECK_ADDRESS = "Check `llm.base_url`, which usually ends in /v1."


class _Rejected(ModelError):
    """The server found fault with the request. `complaint` is all that it said, and is never shown."""

    complaint = ""


@dataclass(frozen=True)
class ServerModel:
    name: str
    base_url: str
    key: str = field(repr=False)
    key_variable: str
    settings: LlmConfig

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return price(self.name, self.base_url, input_tokens, output_tokens)

    def complete(self, instructions: str, prompt: str, schema: dict[str, Any]) -> Reply:
        request: dict[str, Any] = {
            "model": self.name,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": prompt}],
            "max_completion_tokens": self.settings.max_reply_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
        }
        # Reasoning models refuse any temperature but their own.
        if self.settings.temperature is not None:
            request["temperature"] = self.settings.temperature
        while True:
            try:
                return self._reply(self._post(request), _fewest_tokens(f"{instructions} {prompt}"))
            except _Rejected as rejected:
                if not _adapt(request, rejected.complaint):
                    raise

    def _post(self, request: dict[str, Any]) -> str:
        """The raw body: the SDK's own parsing fails obscurely on what some servers send."""
        import openai

        address = urlsplit(self.base_url)
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        try:
            with openai.OpenAI(
                # Given no key, the SDK would send OPENAI_API_KEY, whoever the server is.
                api_key=self.key or "none",
                # The SDK would put its path after the query.
                base_url=address._replace(query="").geturl(),
                default_query=query,
                # Azure's addresses with a version take the key in a header of their own.
                default_headers={"api-key": self.key} if self.key and "api-version" in query else None,
                timeout=self.settings.timeout,
                max_retries=self.settings.max_retries,
            ) as client:
                return client.chat.completions.with_raw_response.create(**request).text
        except openai.APITimeoutError:
            problem = f"{self.name} timed out: {self.host} gave no answer in {self.settings.timeout:g} s."
            raise ModelTimeout(problem, "Try again, or raise `llm.timeout`.", cost=None) from None
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body) from None
        except openai.OpenAIError as error:
            problem = f"Cannot connect to {self.host}: {self._quoted(error.__cause__ or error)}."
            raise ModelError(problem, "Check that the server is up, and `llm.base_url`.") from None

    def _refusal(self, status: int, body: object) -> ModelError:
        said = self._quoted(_at(body, "message") or body or "no reason given")
        if status in (401, 403):
            what, fix = "refused the key", f"Check {self.key_variable}."
        elif status == 402 or _at(body, "code") == "insufficient_quota":
            what, fix = "says that the credit or quota is used up", "Add credit, or use another model."
        elif status == 429:
            what, fix = "is rate limiting", "Wait and try again, or raise `llm.max_retries`."
        elif status == 404:
            what, fix = (
                f"does not know the model {self.name} or the path",
                f"Check `llm.model`. {_CHECK_ADDRESS}",
            )
        elif status >= 500:
            what, fix = "had a server error", "Try again later."
        elif status == 413 or "context" in said.lower():
            what = "found the prompt too long"
            fix = "Give the model a larger context, lower `llm.max_reply_tokens`, or use another model."
        elif "max_tokens" in said or "max_completion_tokens" in said:
            what, fix = "rejected the limit on the reply", "Lower `llm.max_reply_tokens`."
        else:
            what, fix = "rejected the request", "Check the `llm` settings."
        problem = f"{self.host} {what} (HTTP {status}: {said})."
        if status not in (400, 422):
            return ModelError(problem, fix)
        rejected = _Rejected(problem, fix)
        rejected.complaint = str(body)
        return rejected

    def _reply(self, text: str, fewest_tokens: int) -> Reply:
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = None
        choice, cost = _at(body, "choices", 0), self._cost(_at(body, "usage"))
        if error := _at(body, "error") or _at(choice, "error"):
            said = self._quoted(_at(error, "message") or error)
            raise ModelError(f"{self.host} failed while answering: {said}.", "Try again later.", cost)
        if not isinstance(_at(choice, "message"), dict):
            raise ModelError(f"{self.host} did not answer with a chat completion.", _CHECK_ADDRESS)
        if 0 < (read := _tokens_read(_at(body, "usage"))) < fewest_tokens:
            problem = f"{self.host} cut the prompt: it read {read:,} tokens of at least {fewest_tokens:,}."
            raise ModelError(problem, "Give the model a larger context, or use another model.", cost)
        if refusal := _at(choice, "message", "refusal"):
            raise ModelError(f"{self.name} refused to answer: {self._quoted(refusal)}.", cost=cost)
        if _at(choice, "finish_reason") == "content_filter":
            raise ModelError(f"{self.name} refused to answer: a content filter stopped it.", cost=cost)
        if _at(choice, "finish_reason") == "length":
            problem = f"The reply of {self.name} was truncated: it reached the token limit."
            fix = (
                "Raise `llm.max_reply_tokens`, ask about less at a time, or give the model a larger context."
            )
            raise ModelError(problem, fix, cost)
        content = _at(choice, "message", "content")
        if isinstance(content, list):
            content = "".join(str(_at(part, "text") or "") for part in content)
        return Reply(content if isinstance(content, str) else "", cost)

    def _cost(self, usage: object) -> float | None:
        # A router such as OpenRouter states what it charged.
        if (charged := amount(_at(usage, "cost"))) is not None:
            return charged
        sent, received = amount(_at(usage, "prompt_tokens")), amount(_at(usage, "completion_tokens"))
        if not sent or received is None:
            return None
        # Gemini bills its thinking as output, but counts it only in the total.
        received = max(received, (amount(_at(usage, "total_tokens")) or 0) - sent)
        cached = amount(_at(usage, "prompt_tokens_details", "cached_tokens")) or 0
        return price(self.name, self.base_url, int(sent), int(received), int(cached))

    def _quoted(self, said: object) -> str:
        """Servers echo the key in their errors."""
        text = str(said).replace(self.key, MASK) if len(self.key) > 3 else str(said)
        return one_line(mask_secrets(text[:5000]), 200).rstrip(".")


def _fewest_tokens(text: str) -> int:
    """No tokeniser joins two words, numbers or runs of signs. A tenth is left for those that join a few."""
    return len(re.findall(r"[^\W\d_]+|\d+|[^\w\s]{2,}", text)) * 9 // 10


def _tokens_read(usage: object) -> int:
    """Some servers leave the tokens that they had cached out of their count."""
    sent = amount(_at(usage, "prompt_tokens")) or 0
    cached = amount(_at(usage, "prompt_tokens_details", "cached_tokens")) or 0
    return int(sent + cached if cached > sent else sent)


def _adapt(request: dict[str, Any], complaint: str) -> bool:
    """Change the parameter that a server complains of, and tell whether there was one to change."""
    # OpenAI's reasoning models take only the newer name for the limit, and Mistral only the older.
    if "max_completion_tokens" in request and "max_completion_tokens" in complaint:
        request["max_tokens"] = request.pop("max_completion_tokens")
        return True
    if "response_format" in request and ("response_format" in complaint or "json_schema" in complaint):
        del request["response_format"]
        return True
    return False


def _at(value: Any, *path: str | int) -> Any:
    """The value at `path` in JSON of any shape, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
