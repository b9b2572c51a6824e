"""Which functions and classes an edit touches."""

import pytest

from shortlog_core.changes.line_diff import diff
from shortlog_core.tools.definitions import definitions_in, with_definitions

FILLER = "        pass\n" * 9
PYTHON = f'''import os

class Cart:
    size = 1

    def total(
        self,
    ):
{FILLER}        return 2

# Between two definitions.
def empty():
    """class of carts that are empty"""
LIMIT = 3
'''
GO = "func (s *Store) Load() error {\n\treturn nil\n}\n\ntype Key struct {\n\tid int\n}\n"
SCRIPT = "export const load = async (id) => {\n  return 1\n}\nconst sizes = [\n  2,\n]\n"


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "names"),
    [
        ("a.py", PYTHON, "return 2", "return 4", ["total"]),
        ("a.py", PYTHON, "size = 1", "size = 4", ["Cart"]),
        ("a.py", PYTHON, "import os", "import re", []),
        ("a.py", PYTHON, "LIMIT = 3", "LIMIT = 4", []),
        ("a.py", PYTHON, "# Between", "# Amid", []),
        ("a.py", PYTHON, "that are", "which are", ["empty"]),
        ("a.py", PYTHON, "def empty", "def bare", ["bare", "empty"]),
        ("a.py", PYTHON, "LIMIT = 3\n", "LIMIT = 3\ndef new():\n    pass\n", ["new"]),
        ("a.go", GO, "nil", "err", ["Load"]),
        ("a.go", GO, "\tid int\n", "", ["Key"]),
        ("a.ts", SCRIPT, "1", "3", ["load"]),
        ("a.ts", SCRIPT, "2", "3", []),
        ("a.md", PYTHON, "return 2", "return 4", []),
    ],
)
def test_the_innermost_definition_is_named(path, text, old, new, names):
    after = text.replace(old, new)
    hunks = diff(text.encode(), after.encode()).text
    assert definitions_in(with_definitions(hunks, path, after)) == names


@pytest.mark.parametrize(
    ("hunk", "names"),
    [("@@ -7,2 +7,2 @@\n def f():\n-    a\n+    b\n", ["f"]), ("@@ -7,2 +7,2 @@ other\n     x\n-    a\n+    b\n", [])],
)
def test_without_the_file_only_the_hunks_lines_count(hunk, names):
    assert definitions_in(with_definitions(hunk, "a.py", new_text="")) == names
