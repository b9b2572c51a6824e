"""The label request. Everything before the last message is the same every time, so providers can cache it."""

from collections.abc import Sequence

from shortlog_core.events import Json
from shortlog_core.labels import facts
from shortlog_core.labels.clean import clean_label
from shortlog_core.labels.evidence import evidence
from shortlog_core.labels.language import cue
from shortlog_core.models.errors import ModelError
from shortlog_core.models.reply import Reply
from shortlog_core.secrets import mask_secrets
from shortlog_core.session.batch import Batch

TEMPERATURE = 0.3
MAX_TOKENS = 60

_SYSTEM = (
    "You label a coding agent's tool calls for its log. Improve the draft into one line like a git subject: past "
    "tense, at most 8 words. Keep what the draft names, and add what changed or what was found. For an edit, name the "
    "change first and the file last, and do not guess at its purpose. Say only what the calls show; a goal is not done "
    "yet. If you cannot improve the draft, repeat it."
)
# Small models follow examples better than rules. So each of these labels keeps to the words of its calls.
_EXAMPLES = {
    "Draft: Edited upload.rb\nEdited net/upload.rb\nOld: tries = 1\nNew: tries = 5": "Changed tries to 5 in upload.rb",
    "Draft: Ran go test ./billing\nRan: go test ./billing\nFAILED: 2 failed, 9 passed": "Ran billing tests, 2 failed",
    "Draft: Read cart.py and tax.py\nGoal: I'll fix the total.\nRead shop/cart.py\nRead shop/tax.py": (
        "Read cart.py and tax.py"
    ),
    "Draft: Edited report.ts\nEdited src/report.ts\nAdded: import { formatDate } from './dates'": (
        "Imported formatDate in report.ts"
    ),
    "Draft: Verify the fix (npm run lint)\nRan: npm run lint\nResult: Done in 2s": "Ran npm lint to verify the fix",
    "Draft: Edited cache.go (purge)\nEdited store/cache.go\nRemoved: func purge() { entries = nil }": (
        "Removed purge from cache.go"
    ),
    'Draft: Searched for "oldMode"\nSearched for oldMode\nResult: app/flags.go:12:var oldMode bool': (
        "Searched for oldMode, found in flags.go"
    ),
    "Draft: Edited pool.c (grow)\nEdited lib/pool.c\nAdded: // Doubles the size.\nOnly comments changed.": (
        "Updated a comment on grow in pool.c"
    ),
    "Draft: Edited queue.py (push)\nEdited jobs/queue.py\nOld: def push(job):\nNew: def push(job, priority=0):": (
        "Added priority to push in queue.py"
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
    question = f"{evidence(batch, intent, secrets)}\n{cue(language_sample, _verb_to_suggest(batch))}"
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


def _verb_to_suggest(batch: Batch) -> str:
    """A verb that the guard knows, for a label in another language. For a change it is "": the model picks better."""
    if batch.failed:
        return "Failed"
    if facts.edits(batch) or batch.changes or batch.commits:
        return ""
    if all(step.use.only_looks for step in batch.steps):
        return "Checked"
    return "Ran"
