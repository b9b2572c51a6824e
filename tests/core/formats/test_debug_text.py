"""What is said of an unexpected error, and of a request."""

import asyncio

import pytest

from shortlog_core import events as ev
from shortlog_core.formats.debug import failure, masked, outline, shortened
from shortlog_core.models.errors import ModelError
from shortlog_core.models.model import Model
from shortlog_core.models.request import Answered, Request, Result, Said, Tool

MODEL = Model("main", base_url="https://ada:pw@models.example.invalid/v1?key=planted")


@pytest.mark.parametrize(
    ("error", "named"),
    [
        (KeyError("oops"), "KeyError('oops')"),
        (ExceptionGroup("tasks", [ExceptionGroup("inner", [KeyError("oops")]), OSError()]), "KeyError('oops')"),
        (ValueError("bad plainword"), "ValueError('bad [secret]')"),
        (ValueError("x" * 280 + " plainword"), "ValueError('" + "x" * 280 + " [secre…"),
    ],
)
def test_a_failure_names_the_real_cause_masked_before_it_is_cut(error, named):
    assert failure(error, ["plainword"]) == f"shortlog failed unexpectedly: {named}"


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("GET 'https://a.invalid/v1?key=abc&x=1' failed", "GET 'https://a.invalid/v1?[secret]' failed"),
        ("https://abc@a.invalid/v1", "https://[secret]@a.invalid/v1"),
        ("Authorization: Bearer abc", "Authorization: [secret]"),
        ("Is https://a.invalid/v1 right?", "Is https://a.invalid/v1 right?"),
    ],
)
def test_no_part_of_a_url_or_header_that_may_be_a_key_is_kept(text, safe):
    assert masked(text, secrets=()) == safe


def test_a_long_entry_keeps_its_two_ends():
    assert shortened("ab-----yz", most=4) == "ab\n[5 characters are left out]\nyz"


def test_an_outline_counts_and_quotes_nothing():
    call = ev.ToolCall(id="c", name="glob", arguments="{}")
    answered = Answered(reply=ev.AssistantMessage.of("private", (call,)), results=(Result("private"),))
    request = Request("private", [Said(text="private"), answered], [Tool("glob", "private", {})])
    start, _, end = outline("main", MODEL, request, error=None, seconds=1.5).partition(" bytes=")
    assert start == "purpose=main model=main endpoint=https://models.example.invalid/v1 messages=3 tools=1"
    assert end.lstrip("0123456789") == " status=ok seconds=1.50"


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (ModelError("overflow", "400: cannot read 'private'"), "400 error=overflow"),
        (ModelError("transient", "no answer for 30 s"), "failed error=transient"),
        (asyncio.CancelledError(), "CancelledError"),
        (KeyError("private"), "KeyError"),
    ],
)
def test_an_outline_gives_an_errors_kind_and_not_its_words(error, status):
    line = outline("model_lookup", Model("openai/main"), request=None, error=error, seconds=0)
    assert line == f"purpose=model_lookup model=openai/main endpoint=litellm status={status} seconds=0.00"
