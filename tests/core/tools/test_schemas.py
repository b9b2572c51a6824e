from shortlog_core.tools.schemas import acceptable


def test_references_choices_and_bare_arrays_are_made_acceptable():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}, "$ref": True}}
    choices = [
        {"properties": {"tags": {"type": "array"}}, "required": ["tags"]},
        {"properties": {"n": {"type": "int"}}},
    ]
    given = {"$schema": "x", "$defs": {"node": node}, "properties": {"a": {"$ref": "#/$defs/node"}}, "oneOf": choices}
    assert acceptable(given | {"required": ["a", "gone"]}) == {
        "type": "object",
        "required": ["a"],
        "properties": {
            "a": {"type": "object", "properties": {"next": {}, "$ref": {}}},
            "tags": {"type": "array", "items": {}},
            "n": {},
        },
    }
