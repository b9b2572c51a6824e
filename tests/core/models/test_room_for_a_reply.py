"""The limit that a request puts on its reply."""

import pytest

from shortlog_core.models.model import Model
from shortlog_core.models.output_limit import output_limit
from shortlog_core.models.request import Request

MODEL = Model("groq/m", vendor="groq", window=100_000, entry={"max_output_tokens": 30_000})


@pytest.mark.parametrize(
    ("changes", "tokens", "limit"),
    [
        ({}, 1_000, 30_000),
        ({}, 80_000, 10_000),
        ({}, 88_000, None),
        ({}, 0, None),
        ({"window": None}, 1_000, 30_000),
        ({"entry": {"max_output_tokens": 100_000}}, 1_000, 50_000),
        ({"entry": None}, 1_000, None),
        ({"vendor": "openai"}, 1_000, None),
        ({"extra_body": {"max_completion_tokens": 9}}, 1_000, None),
        ({"refuses": frozenset({"max_tokens"})}, 1_000, None),
    ],
)
def test_the_limit_is_the_catalogues_within_the_window(changes, tokens, limit):
    assert output_limit(MODEL._replace(**changes), Request("", [], tokens=tokens)) == limit
