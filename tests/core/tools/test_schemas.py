import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from jsonschema_specifications import REGISTRY

from shortlog_core.tools.schemas import acceptable


def test_references_choices_and_bare_arrays_are_made_acceptable():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}, "$ref": True}}
    choices = [
        {"properties": {"tags": {"type": "array"}}, "required": ["tags"]},
        {"properties": {"n": {"type": "int"}}},
    ]
    schema = {"$schema": "x", "$defs": {"node": node}, "properties": {"a": {"$ref": "#/$defs/node"}}, "oneOf": choices}
    assert acceptable(schema | {"required": ["a", "gone"]}) == {
        "type": "object",
        "required": ["a"],
        "properties": {
            "a": {"type": "object", "properties": {"next": {}, "$ref": {}}},
            "tags": {"type": "array", "items": {}},
            "n": {},
        },
    }


NAME = {"type": "string", "maxLength": 9}
REFERENCE = {"$ref": "#/$defs/a%20name"}


def as_an_argument(schema):
    whole = {"type": "object", "$defs": {"a name": NAME, "list": {"anyOf": [NAME]}}, "properties": {"x": schema}}
    return acceptable(whole)["properties"]["x"]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"maximum": 5, "exclusiveMaximum": False}, {"maximum": 5}),
        ({"exclusiveMaximum": True}, {}),
        ({"items": [NAME], "additionalItems": {"type": "null"}}, {"prefixItems": [NAME], "items": {"type": "null"}}),
        (
            {"dependencies": {"a": ["b"], "c": REFERENCE}},
            {"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"c": NAME}},
        ),
        ({"properties": {"a": {"required": True}}}, {"properties": {"a": {}}, "required": ["a"]}),
    ],
)
def test_older_drafts_are_translated(older, newer):
    assert as_an_argument(older) == newer


@pytest.mark.parametrize("key", ["propertyNames", "contains", "if", "then", "else", "unevaluatedProperties"])
def test_a_reference_is_filled_in_wherever_a_schema_may_stand(key):
    assert as_an_argument({key: REFERENCE}) == {key: NAME}


@pytest.mark.parametrize(
    ("reference", "found"),
    [("#/$defs/list/anyOf/0", NAME), ("#/$defs/none", {}), ("#anchor", {}), ("other.json#/$defs/list", {})],
)
def test_a_reference_that_leads_nowhere_allows_anything(reference, found):
    assert as_an_argument({"$ref": reference}) == found


@pytest.mark.parametrize(
    "wrong",
    [
        {"minimum": "2024-01-01"},
        {"maximum": float("inf")},
        {"minLength": -1},
        {"multipleOf": 0},
        {"enum": "a"},
        {"anyOf": []},
        {"pattern": "("},
        {"description": ["a"]},
        {"type": ["text"]},
    ],
)
def test_a_keyword_with_a_wrong_value_is_left_out(wrong):
    assert as_an_argument({"title": "kept", **wrong}) == {"title": "kept"}


def test_a_valid_schema_is_kept_as_it_is():
    valid = {
        "type": ["object", "null"],
        "properties": {"minimum": {"exclusiveMinimum": 0.5, "default": 1}, "id": {"pattern": "^[a-z-]+$"}},
        "additionalProperties": False,
        "examples": [{"$ref": "data, not a reference"}],
        "x-own": {"type": 1},
    }
    assert as_an_argument(valid) == valid


def test_references_cannot_multiply_a_schema():
    properties = {str(number): {"$ref": "#/$defs/long"} for number in range(200)}
    schema = {"$defs": {"long": {"description": "x" * 100_000}}, "properties": properties}
    assert len(json.dumps(acceptable(schema))) < 400_000


def test_a_chain_of_deep_references_ends():
    def deep(inner):
        for _ in range(50):
            inner = {"not": inner}
        return inner

    chain = {str(number): deep({"$ref": f"#/$defs/{number + 1}"}) for number in range(100)}
    Draft202012Validator.check_schema(acceptable({"$defs": chain, "properties": {"x": {"$ref": "#/$defs/0"}}}))


KEYWORDS = sorted({key for uri in REGISTRY for key in REGISTRY.contents(uri).get("properties", ())})
WORDS = st.sampled_from(["a", "array", "object", "(", "#", "#/properties/a", "#/items/0"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.sampled_from([0.5, float("nan")]) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS) | WORDS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=400)
@given(st.dictionaries(st.sampled_from(KEYWORDS), VALUES, max_size=6))
def test_whatever_a_server_sends_becomes_valid_json_schema(schema):
    result = acceptable(schema | {"properties": {"a": schema}})
    Draft202012Validator.check_schema(json.loads(json.dumps(result, allow_nan=False)))
