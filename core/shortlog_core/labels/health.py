"""Learning what the fast model accepts, and leaving it alone when it keeps failing."""

import re
from dataclasses import dataclass, replace

from shortlog_core.events import Json
from shortlog_core.labels.prompt import MAX_TOKENS, TEMPERATURE
from shortlog_core.models.errors import ModelError
from shortlog_core.models.providers import Model, thinking_off

_FAILURES_BEFORE_PAUSE = 3
_PAUSE_SECONDS = 300


@dataclass(frozen=True)
class Health:
    left_out: frozenset[str] = frozenset()
    failures: int = 0  # in a row
    last_failure: float = 0.0
    reason: str = ""

    def options(self, model: Model) -> Json:
        limit = "max_completion_tokens" if "max_tokens" in self.left_out else "max_tokens"
        options = {"temperature": TEMPERATURE, limit: MAX_TOKENS, **thinking_off(model)}
        return {name: value for name, value in options.items() if name not in self.left_out}

    def paused(self, now: float) -> bool:
        return self.failures >= _FAILURES_BEFORE_PAUSE and now < self.last_failure + _PAUSE_SECONDS

    def after_success(self) -> "Health":
        return Health(self.left_out)

    def after_failure(self, error: ModelError, sent: Json, now: float) -> "Health":
        """A rejected option is left out from then on, and does not count towards a pause."""
        if error.kind == "rejected":
            optional = sent.keys() - {"max_completion_tokens"}
            named = {name for name in optional if re.search(rf"\b{name}\b", str(error))}
            if not named and re.search(r"(?i)think|reasoning", str(error)):
                named = optional - {"temperature", "max_tokens"}
            if named:
                return replace(self, left_out=self.left_out | named, reason=str(error))
        return replace(self, failures=self.failures + 1, last_failure=now, reason=str(error))

    def describe(self, now: float) -> list[str]:
        lines = []
        if self.left_out:
            lines.append(f"Left out, since the fast model rejected it: {', '.join(sorted(self.left_out))}")
        if self.paused(now):
            lines.append(
                f"Labels are paused for {_PAUSE_SECONDS // 60} minutes after {self.failures} failures in a row; "
                "/model --fast NAME resumes them."
            )
        return lines
