import pytest

from shortlog_core.tools.builtin.grep_search import Query, SearchResults


@pytest.mark.parametrize(("context", "is_told"), [(50, False), (210, True)])
def test_the_model_is_told_when_it_gets_less_context_than_it_asked_for(context, is_told):
    results = SearchResults(Query.of({"pattern": "x", "context": context}))
    results.add("a.py", "1:x")
    assert ("context is at most 50 lines" in results.report().output) == is_told
