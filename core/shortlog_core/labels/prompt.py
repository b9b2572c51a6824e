"""The label request. Everything before the last message is the same every time, so providers can cache it."""

from collections.abc import Sequence

from shortlog_core.events import Json
from shortlog_core.labels.clean import clean_label
from shortlog_core.labels.evidence import evidence
from shortlog_core.labels.language import cue
from shortlog_core.models.errors import ModelError
from shortlog_core.models.reply import Reply
from shortlog_core.secrets import mask_secrets
from shortlog_core.session.batch import Batch
from shortlog_core.tools import wording

TEMPERATURE = 0.3
MAX_TOKENS = 60

_SYSTEM = (
    "Label the tool calls like a git subject: past tense, about 30 characters, at most 6 words. "
    "Say only what the calls did. The goal is not done yet."
)
# Small models follow examples, not rules. Where one has a goal, its label does not claim it.
_EXAMPLES = (
    ("Goal: I'll fix the cart total.\nRead shop/cart.py\nRead shop/tax.py\nStart with: Read", "Read cart and tax code"),
    ("Ran: go test ./billing\nFAILED: 2 failed, 9 passed\nStart with: Ran", "Ran billing tests, 2 failed"),
    ("Goal: Make uploads reliable.\nEdited net/upload.rb\nOld: tries = 1\nNew: tries = 5", "Changed upload tries to 5"),
    (
        "Goal: Remove the old flag.\nRan: grep -rn legacy_mode src/app\nResult: no match\nStart with: Searched",
        "Searched for legacy_mode",
    ),
)


def label_messages(batch: Batch, intent: str = "", *, request: str = "", secrets: Sequence[str] = ()) -> list[Json]:
    """Chat messages that ask for the batch's label.

    `intent` is the assistant's latest text, `request` the user's, and `secrets` are values to keep out.
    """
    messages: list[Json] = [{"role": "system", "content": _SYSTEM}]
    for question, answer in _EXAMPLES:
        messages += [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    last_line = cue(mask_secrets(intent or request, secrets), _opening(batch))
    return [*messages, {"role": "user", "content": f"{evidence(batch, intent, secrets)}\n{last_line}".rstrip()}]


def finished_text(reply: Reply) -> str:
    """Without a line that the limit on tokens cut. Raises ModelError if the reply never came to a label."""
    if reply.finish != "length":
        return reply.text
    if not clean_label(reply.text):
        raise ModelError("setup", "The fast model spent all its tokens thinking. Choose one that can stop.")
    return reply.text.rpartition("\n")[0]


def _opening(batch: Batch) -> str:
    """A first word that is sure to be true. What an edit did is best left to the model."""
    step = next((step for step in batch.steps if not step.ok), batch.steps[0])
    verbs = {each.action(batch.root)[0] for each in batch.steps}
    verb = step.action(batch.root)[0]
    if not step.ok:
        ran = verb is wording.RUN and step.result is not None and step.result.status == "failed"
        return "Ran" if ran else f"Failed to {verb.base}"
    if verbs & {wording.EDIT, wording.WRITE, wording.COMMIT}:
        return ""
    if all(each.use.only_looks for each in batch.steps):
        verb = wording.READ if wording.READ in verbs else verb
        return "Checked" if verb is wording.RUN else verb.past.capitalize()
    return "Ran" if wording.RUN in verbs else verb.past.split()[0].title()
