"""Requests to GitHub's REST API: within its rate limits, and never to another host."""

import json
import logging
import os
import re
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

import httpx2

from vcsdd.pipeline.errors import InputError, VcsddError
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.files import check_json_size
from vcsdd.workspace.secrets import mask_secrets

logger = logging.getLogger(__name__)

DEFAULT_API = "https://api.github.com"
TIMEOUT_SECONDS = 30
MAX_ATTEMPTS = 5
MAX_WAIT_SECONDS = 300
MAX_REPLY_BYTES = 32 * 2**20
# What GitHub asks for when a secondary limit names no time, and between writes.
_SECONDARY_LIMIT_SECONDS = 60
_SECONDS_BETWEEN_WRITES = 1
_MAY_BE_FILED = "The issue may have been filed: look before you send it again."
_FIXES = {
    401: "Set GITHUB_TOKEN to a valid token.",
    403: "The token needs the Issues permission on this repository.",
    404: "Check --repo. A private repository also needs a GITHUB_TOKEN that can read it.",
    410: "Turn on Issues in the repository's settings.",
}


class GitHubError(VcsddError):
    """GitHub could not be reached, or said no."""

    code = "github"


class RefusedError(GitHubError):
    """GitHub answered, with an error other than a rate limit."""


@dataclass(frozen=True)
class ApiPage:
    data: Any
    next_page: str | None


class Api:
    """The API at GITHUB_API_URL, called with GITHUB_TOKEN. Close it when done."""

    def __init__(self) -> None:
        self.url = _api_url()
        token = _token(self.url)
        self.has_token = bool(token)
        headers = {"Accept": "application/vnd.github+json", "User-Agent": "vcsdd"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._client = httpx2.Client(headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=False)
        self._quota_wait = 0.0
        self._has_written = False

    def close(self) -> None:
        self._client.close()

    def address(self, path: str, **query: str | int) -> str:
        return str(httpx2.URL(f"{str(self.url).rstrip('/')}/{path}", params=query or None))

    def call(self, method: str, address: str, payload: Any = None) -> ApiPage:
        if method != "GET":
            if self._has_written:
                time.sleep(_SECONDS_BETWEEN_WRITES)
            self._has_written = True
        for attempt in count(1):
            self._wait_for_quota()
            response, content = self._send(method, address, payload)
            self._quota_wait = _rate_limit_wait(response, content)
            if response.is_success:
                link = response.links.get("next", {}).get("url")
                return ApiPage(self._parsed(content), link and self._own_address(response, link))
            if attempt == MAX_ATTEMPTS:
                break
            if response.has_redirect_location:
                # A renamed repository. The method and the payload stay as they were.
                address = self._own_address(response, response.headers["location"])
            elif response.is_server_error and method != "POST":
                # Sending a POST again might file the issue twice.
                time.sleep(attempt)
            elif not _is_throttled(response, content):
                break
        raise self._failure(response, content)

    def _send(self, method: str, address: str, payload: Any) -> tuple[httpx2.Response, bytes]:
        content = bytearray()
        body = None if payload is None else json.dumps(payload)
        headers = {"Content-Type": "application/json"} if body else None
        try:
            with self._client.stream(method, address, content=body, headers=headers) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise GitHubError(
                            f"{self.url.host} sent over {MAX_REPLY_BYTES // 2**20} MiB at once."
                        )
        except httpx2.HTTPError as error:
            fix = "Check the network and GITHUB_API_URL."
            if method == "POST" and not isinstance(error, httpx2.ConnectError):
                fix = _MAY_BE_FILED
            raise GitHubError(f"No answer from {self.url.host}: {error}.", fix) from None
        return response, bytes(content)

    def _own_address(self, response: httpx2.Response, written: str) -> str:
        """The token travels with every request, so a link that leaves the API's origin is never followed."""
        try:
            url = response.url.join(written)
        except (httpx2.InvalidURL, ValueError):
            url = None
        if url is None or url.origin != self.url.origin:
            problem = f"{self.url.host} pointed to {one_line(written, 100)}, which is not GITHUB_API_URL."
            raise GitHubError(problem, "It was not followed. If the API has moved, change that variable.")
        return str(url)

    def _wait_for_quota(self) -> None:
        if self._quota_wait > MAX_WAIT_SECONDS:
            problem = f"GitHub's rate limit is reached, for {self._quota_wait / 60:.0f} more minutes."
            fix = "Try again then." if self.has_token else "Set GITHUB_TOKEN to raise it."
            raise GitHubError(problem, fix)
        if self._quota_wait:
            logger.info("GitHub's rate limit is reached; waiting %.0f s.", self._quota_wait)
            time.sleep(self._quota_wait)

    def _parsed(self, content: bytes) -> Any:
        check_json_size(content, f"The answer from {self.url.host}")
        try:
            return json.loads(content)
        except (ValueError, RecursionError):
            fix = "Check GITHUB_API_URL; on GitHub Enterprise Server it ends in /api/v3."
            raise GitHubError(f"{self.url.host} did not answer in JSON.", fix) from None

    def _failure(self, response: httpx2.Response, content: bytes) -> GitHubError:
        if _is_throttled(response, content):
            return GitHubError(
                f"GitHub's rate limit still held after {MAX_ATTEMPTS} tries.", "Try again later."
            )
        try:
            reason = str(json.loads(content[: 2**20])["message"])
        except (ValueError, RecursionError, KeyError, TypeError):
            reason = response.reason_phrase
        request = f"{response.request.method} {response.url.path}"
        problem = (
            f"GitHub answered {response.status_code} to {request}: {one_line(mask_secrets(reason), 200)}"
        )
        is_in_doubt = response.is_server_error and response.request.method == "POST"
        fix = _MAY_BE_FILED if is_in_doubt else _FIXES.get(response.status_code, "")
        return RefusedError(f"{problem.rstrip('.')}.", fix)


def _api_url() -> httpx2.URL:
    try:
        url = httpx2.URL(os.environ.get("GITHUB_API_URL", "").strip() or DEFAULT_API)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise InputError("GITHUB_API_URL is not the address of an API.", f"Write it like {DEFAULT_API}.")
    return url


def _token(url: httpx2.URL) -> str:
    token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(
            "GITHUB_TOKEN holds a space or another character that no token has.", "Copy it again."
        )
    if token and url.scheme == "http" and url.host not in ("localhost", "127.0.0.1", "::1"):
        raise InputError("GITHUB_API_URL would send the token unencrypted.", "Use https.")
    return token


def _is_throttled(response: httpx2.Response, content: bytes) -> bool:
    return response.status_code == 429 or (
        response.status_code == 403
        and (
            "retry-after" in response.headers
            or response.headers.get("x-ratelimit-remaining") == "0"
            or b"rate limit" in content.lower()
        )
    )


def _rate_limit_wait(response: httpx2.Response, content: bytes) -> float:
    """Seconds before the next request may go. A success may use up the quota, too."""
    headers = response.headers
    try:
        if "retry-after" in headers:
            return max(0, int(headers["retry-after"]))
        if headers.get("x-ratelimit-remaining") == "0":
            # By the server's clock, since ours may be off.
            now = parsedate_to_datetime(headers["date"]).timestamp() if "date" in headers else time.time()
            return max(1, int(headers["x-ratelimit-reset"]) - now)
    except (KeyError, ValueError, OverflowError):
        return _SECONDARY_LIMIT_SECONDS
    return _SECONDARY_LIMIT_SECONDS if _is_throttled(response, content) else 0
