"""What the user can do about a request that has failed."""

import re

from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model


def explain(error: ModelError, model: Model) -> str:
    """The cause and the fix, on one line."""
    if error.kind in ("setup", "no_key"):
        return str(error)
    fixes = {
        "auth": _fix_for_key(model),
        "quota": f"The account has no quota left: add credit at {model.provider}, or choose another model.",
        "rate_limit": "That is a rate limit.",
        "daily_limit": "The account's limit for the day is used up: wait until it resets, or choose another model.",
        "over_allowance": (
            f"This request is larger than the tokens per minute that {model.provider} allows the account, so waiting "
            "will not help. Raise that limit, use /compact, or choose another model."
        ),
        "not_found": _fix_for_name(model),
        "unreachable": "Check that the server is running, and its address.",
        "overflow": "The context is full: shorten the message, or start again with /clear.",
        "rejected": _fix_for_refusal(str(error), model),
    }
    cause = str(error).rstrip(".")
    fix = fixes.get(error.kind, "")
    return f"{model.name}: {cause}. {fix}".rstrip()


def _fix_for_key(model: Model) -> str:
    if not model.key_variable:
        return "Name the key's variable in this model's envKey."
    if model.vendor == "dashscope":
        return f"Check {model.key_variable} and its region: a key works only in the region that issued it."
    return f"Check {model.key_variable}."


def _fix_for_name(model: Model) -> str:
    if date := model.fact("deprecation_date"):
        return f"Its retirement date is {date}: choose another model with /auth."
    if model.by_name:  # given as provider/model, so there is no baseUrl setting to check
        return "Check the model's name, or choose another."
    return "Check the model's name and baseUrl."


def _fix_for_refusal(error_text: str, model: Model) -> str:
    needs_responses_api = "/responses" in error_text  # the error points to OpenAI's /v1/responses
    if needs_responses_api and model.wire == "chat":
        if model.by_name:  # given as provider/model, so it has no settings entry to put wireApi in
            return f"To use that API, name it openai/responses/{model.remote_name}."
        return 'To use that API, set its wireApi to "responses".'
    for key in model.extra_body or ():
        if key in error_text:
            return f"Change {key} in its extra_body."
    if re.search(r"(?i)effort|thinking|reasoning", error_text):
        return "Choose another level with /effort or --effort."
    return "Check this model's settings, or choose another."
