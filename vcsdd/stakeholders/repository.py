"""One repository's feedback issues: list, file and label them."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line
from vcsdd.stakeholders.api import Api, GitHubError, RefusedError
from vcsdd.stakeholders.issues import MAX_ISSUES, label_names, read_issues, with_status
from vcsdd.stakeholders.items import Feedback, FeedbackIssue, ProductDocument

_PAGE_SIZE = 100
_NAME = re.compile(r"[\w-]{1,100}/(?!\.\.?$)[\w.-]{1,100}", re.ASCII)


class IssueTracker:
    def __init__(self, api: Api, name: str) -> None:
        self._api = api
        self.name = name

    def feedback(self, document: ProductDocument) -> Feedback:
        """Open and closed issues. Oldest first, so that one filed meanwhile does not shift the pages."""
        address: str | None = self._api.address(
            f"repos/{self.name}/issues",
            labels=",".join(document.labels),
            state="all",
            sort="created",
            direction="asc",
            per_page=_PAGE_SIZE,
        )
        issues: list[Any] = []
        visited: set[str] = set()
        while address:
            if address in visited or len(visited) >= MAX_ISSUES // _PAGE_SIZE:
                problem = f"The issues of {self.name} had not ended after {len(visited)} pages."
                raise GitHubError(problem, "Export those that matter, and use --from.")
            visited.add(address)
            reply = self._api.call("GET", address)
            if not isinstance(reply.data, list):
                raise GitHubError(
                    f"The answer for {self.name} is no list of issues.", "Check GITHUB_API_URL."
                )
            issues += reply.data
            address = reply.next_page
        return read_issues(issues, document, self.name)

    def require_token(self) -> None:
        if not self._api.has_token:
            raise InputError(
                "Changing issues needs a token.", "Set GITHUB_TOKEN, such as to `gh auth token`."
            )

    def login(self) -> str | None:
        """Whose token this is. An app's or a workflow's token belongs to no user."""
        try:
            return self._record("GET", "user").get("login")
        except RefusedError:
            return None

    def create(self, issue: dict[str, Any]) -> tuple[int, str]:
        """The new issue's number and URL."""
        saved = self._record("POST", f"repos/{self.name}/issues", issue)
        number, url = saved.get("number"), one_line(str(saved.get("html_url")))
        if not isinstance(number, int):
            raise GitHubError("The answer names no new issue.", "Check GITHUB_API_URL.")
        if missing := _dropped_labels(issue, saved):
            problem = f"{url} was filed, but without its labels, so `view` cannot find it."
            fix = f"Do not send it again: ask someone with push access to add {', '.join(missing)}."
            raise GitHubError(problem, fix)
        return number, url

    def set_status(self, document: ProductDocument, item: FeedbackIssue, status: str, *, close: bool) -> bool:
        """False, with nothing changed, when the issue no longer says what `item` does."""
        path = f"repos/{self.name}/issues/{item.number}"
        # Read afresh: the update replaces every label, and `item` may come from an old export.
        issue = self._record("GET", path)
        if [_words(now) for now in read_issues([issue], document, self.name).items] != [_words(item)]:
            return False
        change: dict[str, Any] = {"labels": with_status(label_names(issue), status)}
        if close:
            change |= {"state": "closed", "state_reason": "completed"}
        if missing := _dropped_labels(change, self._record("PATCH", path, change)):
            raise GitHubError(f"GitHub left {missing[0]} off #{item.number}.", "Labelling needs push access.")
        return True

    def _record(self, method: str, path: str, payload: Any = None) -> dict[str, Any]:
        data = self._api.call(method, self._api.address(path), payload).data
        if not isinstance(data, dict):
            raise GitHubError(f"The answer to {method} {path} is not GitHub's.", "Check GITHUB_API_URL.")
        return data


@contextmanager
def connect(name: str | None) -> Iterator[IssueTracker]:
    """Open a connection to a GitHub repository.

    `name` is OWNER/NAME, and defaults to GITHUB_REPOSITORY, which GitHub Actions sets.
    """
    name = (name or os.environ.get("GITHUB_REPOSITORY", "")).strip()
    if not name:
        raise InputError("No repository is named.", "Give --repo OWNER/NAME, or set GITHUB_REPOSITORY.")
    if not _NAME.fullmatch(name):
        raise InputError(f"{one_line(name, 80)!r} does not name a repository.", "Write it as OWNER/NAME.")
    with closing(Api()) as api:
        yield IssueTracker(api, name)


def _dropped_labels(sent: dict[str, Any], saved: dict[str, Any]) -> list[str]:
    """GitHub accepts the request of someone who may not set labels, and leaves them off in silence."""
    kept = {name.lower() for name in label_names(saved)}
    return [name for name in sent["labels"] if name.lower() not in kept]


def _words(item: FeedbackIssue) -> tuple[str, ...]:
    return item.title, item.feedback, item.suggested_change
