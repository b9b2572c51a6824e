"""What providers' errors mean, and how long to wait after each."""

import pytest

from shortlog_core.models.errors import ModelError, error_from, retry_delay
from shortlog_core.models.fixes import explain
from shortlog_core.models.model import Model

QUOTA_WORDS = "You exceeded your current quota, please check your plan and billing details."
TOKEN_LIMIT = "For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit"
PER_MINUTE = "for model `m` on tokens per minute (TPM): Limit 8000,"
TEMPLATE = "While executing CallExpression at line 9:\n" + "source " * 80 + "\nError: Jinja Exception: Roles alternate."


def gemini_quota(name):
    return {"message": QUOTA_WORDS, "details": [{"violations": [{"quotaId": name}]}, {"retryDelay": "7s"}]}


@pytest.mark.parametrize(
    "message",
    [
        "Prompt too long",
        "Prompt exceeds max length",
        "Input length 9 exceeds the maximum allowed input length of 8 tokens.",
        "Input is too long for requested model.",
        "The input token count (9) exceeds the maximum number of tokens allowed (8).",
        "prompt token count of 9 exceeds the limit of 8",
        "This model's maximum prompt length is 8 but the request contains 9 tokens",
        "Range of input length should be [1, 8]",
        "max_prompt_tokens_exceeded",
        "decoded body exceeds 8 bytes",
        "token limit exceeded",
        "Your request exceeded model token limit: 8",
    ],
)
def test_words_for_an_overflow(message):
    assert error_from(400, {"error": {"message": message}}).kind == "overflow"


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (400, "Input image exceeds 5 MB", "rejected"),
        (400, "Invalid 'input[3].call_id': string too long.", "rejected"),
        (400, "Incorrect API key provided: xa***en.", "auth"),
        (400, "API key expired. Please renew the API key.", "auth"),
        (400, "Model not found: grok-0", "not_found"),
        (400, "a/b is not a valid model ID", "not_found"),
        (400, "Invalid model: m", "not_found"),
        (500, TEMPLATE, "rejected"),
        (500, "Unexpected reasoning effort high.", "rejected"),
        (413, "Request Entity Too Large", "overflow"),
        (413, f"Request too large {PER_MINUTE} Requested 9000, please reduce your message size", "over_allowance"),
        (429, f"Request too large {PER_MINUTE} Requested 9000.", "over_allowance"),
        (429, f"Rate limit reached {PER_MINUTE} Used 7000, Requested 2000.", "rate_limit"),
        (429, {"code": "insufficient_quota", "message": f"{QUOTA_WORDS} {TOKEN_LIMIT}"}, "rate_limit"),
        (None, {"code": "insufficient_quota", "message": f"{QUOTA_WORDS} {TOKEN_LIMIT}"}, "rate_limit"),
        (429, {"code": "insufficient_quota", "message": f"Free allocated quota exceeded. {TOKEN_LIMIT}"}, "quota"),
        (429, {"code": "insufficient_quota", "message": QUOTA_WORDS}, "quota"),
        (429, gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "daily_limit"),
        (429, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"), "rate_limit"),
        (429, "Rate limit exceeded: free-models-per-day", "daily_limit"),
    ],
)
def test_the_kind_of_an_error(status, error, kind):
    assert error_from(status, {"error": error}).kind == kind


def test_what_a_template_raised_is_shown_without_its_source():
    assert str(error_from(500, {"error": TEMPLATE})) == "500: Jinja Exception: Roles alternate."


def test_a_limit_that_names_no_time_is_waited_for_longer_than_a_minute():
    waits = [retry_delay(error_from(429, "Slow down"), attempt, 0) for attempt in range(1, 7)]
    assert waits == [5, 10, 20, 30, 60, None]


@pytest.mark.parametrize(("said", "seconds"), [("644ms", 0.644), ("9.8s", 9.8), ("1m2.5s", 62.5), ("20m1s", None)])
def test_a_wait_that_the_message_names_is_kept(said, seconds):
    assert retry_delay(error_from(429, f"Please try again in {said}."), 1, 0) == seconds


@pytest.mark.parametrize(("header", "wait"), [(None, None), (40, 40), (4000, None)])
def test_a_daily_limit_is_waited_for_only_if_a_header_says_that_it_clears_soon(header, wait):
    assert retry_delay(error_from(429, "Limit reached on tokens per day (TPD)", header), 1, 0) == wait


def test_a_model_that_is_gone_is_explained_by_its_date():
    model = Model("dashscope/old", entry={"deprecation_date": "2026-10-10"})
    assert "2026-10-10" in explain(ModelError("not_found", "404: no"), model)
