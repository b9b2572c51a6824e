"""The label request. Everything before the last message is the same every time, so providers can cache it."""

from collections.abc import Sequence

from shortlog_core.events import Json
from shortlog_core.labels.clean import clean_label
from shortlog_core.labels.evidence import evidence
from shortlog_core.labels.language import cue
from shortlog_core.models.errors import ModelError
from shortlog_core.models.reply import Reply
from shortlog_core.secrets import mask_secrets
from shortlog_core.session.batch import Batch, Step
from shortlog_core.tools import wording

TEMPERATURE = 0.3
MAX_TOKENS = 60

_SYSTEM = (
    "Label the tool calls like a git subject: past tense, about 30 characters, at most 6 words. "
    "Say only what the calls did. The goal is not done yet."
)
# Small models follow examples better than rules. These labels deliberately do not claim that the "Goal:" was achieved.
_EXAMPLES = {
    "Goal: I'll fix the cart total.\nRead shop/cart.py\nRead shop/tax.py\nStart with: Read": "Read cart and tax code",
    "Ran: go test ./billing\nFAILED: 2 failed, 9 passed\nStart with: Ran": "Ran billing tests, 2 failed",
    "Goal: Make uploads reliable.\nEdited net/upload.rb\nOld: tries = 1\nNew: tries = 5": "Changed upload tries to 5",
    "Goal: Remove the old flag.\nRan: grep -rn legacy_mode src/app\nResult: no match\nStart with: Searched": (
        "Searched for legacy_mode"
    ),
}


def label_messages(batch: Batch, intent: str = "", *, request: str = "", secrets: Sequence[str] = ()) -> list[Json]:
    """Chat messages that ask for the batch's label.

    `intent` is the assistant's latest text, and `request` is the user's latest message. `secrets` are values to mask.
    """
    messages: list[Json] = [{"role": "system", "content": _SYSTEM}]
    for example, label in _EXAMPLES.items():
        messages.append({"role": "user", "content": example})
        messages.append({"role": "assistant", "content": label})
    language_sample = mask_secrets(intent or request, secrets)
    last_line = cue(language_sample, _opening(batch))  # such as "Start with: Ran"
    question = f"{evidence(batch, intent, secrets)}\n{last_line}"
    messages.append({"role": "user", "content": question.rstrip()})
    return messages


def finished_text(reply: Reply) -> str:
    """The reply's text. If the token limit cut the reply off, the unfinished last line is dropped.

    Raises ModelError if the limit was reached before any label was written.
    """
    if reply.finish != "length":
        return reply.text
    if not clean_label(reply.text):
        raise ModelError("setup", "The fast model spent all its tokens thinking. Choose one that can stop.")
    whole_lines, _, _ = reply.text.rpartition("\n")
    return whole_lines


def _opening(batch: Batch) -> str:
    """The words that the label should start with, such as "Read" or "Failed to edit", based on what the calls did.

    It is "" for an edit, a write or a commit, where the model picks a better verb.
    """
    for step in batch.steps:
        if not step.ok:
            return _opening_of_failure(step, batch.root)
    verbs = [_verb(step, batch.root) for step in batch.steps]
    if any(verb in (wording.EDIT, wording.WRITE, wording.COMMIT) for verb in verbs):
        return ""
    if all(step.use.only_looks for step in batch.steps):
        verb = wording.READ if wording.READ in verbs else verbs[0]
        if verb is wording.RUN:  # a command that only reads
            return "Checked"
        return verb.past.capitalize()
    if wording.RUN in verbs:
        return "Ran"
    first_word = verbs[0].past.split()[0]
    return first_word.title()


def _opening_of_failure(step: Step, root: str) -> str:
    verb = _verb(step, root)
    # A command that exited with an error still ran, unlike one that was refused or interrupted.
    if verb is wording.RUN and step.result and step.result.status == "failed":
        return "Ran"
    return f"Failed to {verb.base}"


def _verb(step: Step, root: str) -> wording.Verb:
    verb, _ = step.action(root)
    return verb
