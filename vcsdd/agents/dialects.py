"""Tell which agent sent an event, and put the hook's answer in the form that this agent reads."""

from vcsdd.agents.guard import Objection

HookReply = dict[str, object]


class ClaudeCode:
    """Claude Code's answers. The other agents took them over, each with a few changes."""

    can_ask = True
    # What to exit with when the event is of no use. It must not stop the agent's work.
    failure_code = 1
    has_powershell_on_windows = False

    def permission(self, objection: Objection | None) -> HookReply:
        """Answer a tool call. Saying "allow" would skip the user's own permission prompt."""
        if objection is None:
            return {}
        return self._refusal("ask" if objection.ask and self.can_ask else "deny", objection.reason)

    def context(self, text: str) -> HookReply:
        """Give the agent something to know as its session starts."""
        return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}

    def send_back(self, reason: str) -> HookReply:
        """Make an agent that wants to stop go on."""
        return {"decision": "block", "reason": reason}

    def warning(self, text: str) -> HookReply:
        """Tell the user something as the agent stops."""
        return {"systemMessage": text}

    def _refusal(self, decision: str, reason: str) -> HookReply:
        fields = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


class _Codex(ClaudeCode):
    # Codex lets a call through when the answer is "ask".
    can_ask = False
    has_powershell_on_windows = True


class _Copilot(ClaudeCode):
    """Its CLI reads the fields at the top. VS Code sends the same events, and reads `hookSpecificOutput`."""

    # Copilot denies the call on any other exit code.
    failure_code = 0
    has_powershell_on_windows = True

    def context(self, text: str) -> HookReply:
        return {"additionalContext": text, **super().context(text)}

    def send_back(self, reason: str) -> HookReply:
        fields = super().send_back(reason)
        return {**fields, "hookSpecificOutput": {"hookEventName": "Stop", **fields}}

    def _refusal(self, decision: str, reason: str) -> HookReply:
        fields = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return {**fields, **super()._refusal(decision, reason)}


class _Gemini(ClaudeCode):
    has_powershell_on_windows = True

    def send_back(self, reason: str) -> HookReply:
        return {"decision": "deny", "reason": reason}

    def _refusal(self, decision: str, reason: str) -> HookReply:
        return {"decision": "deny", "reason": reason}


class _Cursor(ClaudeCode):
    has_powershell_on_windows = True

    def permission(self, objection: Objection | None) -> HookReply:
        # Cursor takes silence for a failed hook.
        if objection is None:
            return {"permission": "allow"}
        return {"permission": "deny", "user_message": objection.reason, "agent_message": objection.reason}

    def context(self, text: str) -> HookReply:
        return {"additional_context": text}

    def send_back(self, reason: str) -> HookReply:
        return {"followup_message": reason}

    def warning(self, text: str) -> HookReply:
        return {"followup_message": text}


def dialect_of(event: dict[str, object]) -> ClaudeCode:
    """Recognise the sender by its event. An option could not say, since agents load each other's settings."""
    name = str(event["hook_event_name"])
    if name[:1].islower():
        return _Cursor()
    is_gemini_start = name == "SessionStart" and "timestamp" in event and "transcript_path" in event
    if name in ("BeforeTool", "AfterAgent") or is_gemini_start:
        return _Gemini()
    if "turn_id" in event:
        return _Codex()
    if "timestamp" in event or isinstance(event.get("tool_input"), str):
        return _Copilot()
    return _Codex() if event.get("tool_name") == "apply_patch" else ClaudeCode()
