"""What is learned of the fast model: the options that it accepts, whether it keeps failing, and whether to trust it."""

import re
from dataclasses import dataclass, replace

from shortlog_core.events import Json
from shortlog_core.labels.facts import edits
from shortlog_core.labels.guard import Judgement
from shortlog_core.labels.prompt import MAX_TOKENS, TEMPERATURE
from shortlog_core.models import effort
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.reply import Reply
from shortlog_core.session.batch import Batch

_FAILURES_BEFORE_PAUSE = 3
_PAUSE_SECONDS = 300
_THINKING_TOKENS = 1_500  # added to the token limit for a model that thinks before it writes the label
# A label request has only these options, plus the provider's options that turn thinking off.
_NOT_ABOUT_THINKING = {"temperature", "max_tokens"}
# A model is trusted while it has credit. The guard sometimes errs, so one fault does not use up a new model's credit. A
# reply that ignores the request does, since a capable model never writes one.
_FIRST_CREDIT = 3
_COST_OF_A_FAULT = 2
_COST_OF_IGNORING_THE_REQUEST = 6
_MOST_CREDIT = 7
_MOST_DEBT = 12


@dataclass(frozen=True)
class Health:
    """What has been learned about the fast model from the label requests so far."""

    left_out: frozenset[str] = frozenset()  # the options that it has rejected
    failures: int = 0  # in a row
    last_failure: float = 0.0  # the time of the last failure, in seconds
    reason: str = ""  # the last failure's message
    thinks: bool = False  # the model thinks even when told not to, so it needs a higher token limit
    credit: int = _FIRST_CREDIT

    @property
    def trusted(self) -> bool:
        """Whether the model may tell of a change in words of its own."""
        return self.credit > 0

    def after_label(self, judgement: Judgement, batch: Batch) -> "Health":
        credit = self.credit
        if judgement.ignores_request:
            credit -= _COST_OF_IGNORING_THE_REQUEST
        elif judgement.has_fault:
            credit -= _COST_OF_A_FAULT
        elif edits(batch):  # even a small model gets most other labels right, so those earn nothing
            credit += 1
        return replace(self, credit=min(max(credit, -_MOST_DEBT), _MOST_CREDIT))

    def options(self, model: Model) -> Json:
        """The options to send with a request for a label."""
        always_thinks = effort.cannot_stop(model)
        most_tokens = MAX_TOKENS
        if self.thinks or always_thinks:
            most_tokens += _THINKING_TOKENS
        options = {self._token_limit_field(model): most_tokens, **effort.options(model, "off")}
        may_accept_temperature = model.fact("supports_sampling_params") is not False  # None means unknown
        if may_accept_temperature and not always_thinks:
            options["temperature"] = TEMPERATURE
        return {name: value for name, value in options.items() if name not in self.left_out}

    def _token_limit_field(self, model: Model) -> str:
        if model.wire == "responses":
            return "max_output_tokens"
        if model.wire == "chat" and "max_tokens" in self.left_out:  # newer OpenAI models reject the old name
            return "max_completion_tokens"
        return "max_tokens"

    def paused(self, now: float) -> bool:
        return self.failures >= _FAILURES_BEFORE_PAUSE and now < self.last_failure + _PAUSE_SECONDS

    def after_success(self) -> "Health":
        return Health(left_out=self.left_out, thinks=self.thinks, credit=self.credit)

    def having_seen(self, reply: Reply) -> "Health":
        """The health with `thinks` set, if this reply shows that the model was thinking."""
        # A reply that hit the token limit with little text must have spent its tokens on hidden thinking.
        has_little_text = len(reply.text) < 2 * MAX_TOKENS  # in characters; real text has about four per token
        used_up_by_thinking = reply.finish == "length" and has_little_text
        if used_up_by_thinking or reply.reasoning:
            return replace(self, thinks=True)
        return self

    def after_failure(self, error: ModelError, sent: Json, now: float) -> "Health":
        """The health after a request failed. A rejected option is left out, and does not count towards a pause."""
        rejected = _rejected_options(error, sent)
        if not rejected:
            return replace(self, failures=self.failures + 1, last_failure=now, reason=str(error))
        must_think = bool(rejected - _NOT_ABOUT_THINKING)  # an option that turns thinking off was rejected
        return replace(self, left_out=self.left_out | rejected, reason=str(error), thinks=self.thinks or must_think)

    def describe(self, now: float) -> list[str]:
        lines = []
        if self.left_out:
            lines.append(f"Left out, since the fast model rejected it: {', '.join(sorted(self.left_out))}")
        if not self.trusted:
            lines.append("The fast model has written faulty labels, so for now it must keep to the calls' own words.")
        if self.paused(now):
            lines.append(
                f"Labels are paused for {_PAUSE_SECONDS // 60} minutes after {self.failures} failures in a row; "
                "/model --fast NAME resumes them."
            )
        return lines


def _rejected_options(error: ModelError, sent: Json) -> set[str]:
    """The names of the `sent` options that the error blames."""
    if error.kind != "rejected":
        return set()
    # Some token limit must always be sent. "max_tokens" is optional only because "max_completion_tokens" replaces it.
    optional = sent.keys() - {"max_completion_tokens", "max_output_tokens"}
    named = {name for name in optional if re.search(rf"\b{name}\b", str(error))}
    if not named and re.search(r"(?i)think|reasoning", str(error)):
        return optional - _NOT_ABOUT_THINKING  # blame all the options that turn thinking off
    return named
