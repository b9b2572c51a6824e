"""Learning what the fast model accepts, and leaving it alone when it keeps failing."""

import re
from dataclasses import dataclass, replace

from shortlog_core.events import Json
from shortlog_core.labels.prompt import MAX_TOKENS, TEMPERATURE
from shortlog_core.models import effort
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.reply import Reply

_FAILURES_BEFORE_PAUSE = 3
_PAUSE_SECONDS = 300
_THINKING_TOKENS = 1_500


@dataclass(frozen=True)
class Health:
    left_out: frozenset[str] = frozenset()
    failures: int = 0  # in a row
    last_failure: float = 0.0
    reason: str = ""
    thinks: bool = False  # it has run out of tokens by thinking, though told not to

    def options(self, model: Model) -> Json:
        renamed = "max_tokens" in self.left_out and model.wire == "chat"
        limit = (
            "max_output_tokens" if model.wire == "responses" else "max_completion_tokens" if renamed else "max_tokens"
        )
        thinks = self.thinks or effort.cannot_stop(model)
        options = {limit: MAX_TOKENS + (_THINKING_TOKENS if thinks else 0), **effort.options(model, "off")}
        if not effort.cannot_stop(model) and model.fact("supports_sampling_params") is not False:
            options["temperature"] = TEMPERATURE
        return {name: value for name, value in options.items() if name not in self.left_out}

    def paused(self, now: float) -> bool:
        return self.failures >= _FAILURES_BEFORE_PAUSE and now < self.last_failure + _PAUSE_SECONDS

    def after_success(self) -> "Health":
        return Health(self.left_out, thinks=self.thinks)

    def having_seen(self, reply: Reply) -> "Health":
        """A reply that reached the limit with little to show for it was spent on thinking, seen or not."""
        spent = reply.finish == "length" and len(reply.text) < 2 * MAX_TOKENS
        return replace(self, thinks=True) if spent or reply.reasoning else self

    def after_failure(self, error: ModelError, sent: Json, now: float) -> "Health":
        """A rejected option is left out from then on, and does not count towards a pause."""
        if error.kind == "rejected":
            optional = sent.keys() - {"max_completion_tokens", "max_output_tokens"}
            named = {name for name in optional if re.search(rf"\b{name}\b", str(error))}
            if not named and re.search(r"(?i)think|reasoning", str(error)):
                named = optional - {"temperature", "max_tokens"}
            if named:
                thinks = self.thinks or bool(named - {"temperature", "max_tokens"})
                return replace(self, left_out=self.left_out | named, reason=str(error), thinks=thinks)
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
