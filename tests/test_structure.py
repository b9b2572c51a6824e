import ast
from pathlib import Path

import shortlog_core

ALLOWED = {
    *("__future__", "collections", "dataclasses", "difflib", "email", "functools", "heapq", "itertools", "json"),
    *("posixpath", "re", "shlex", "string", "typing", "unicodedata", "urllib", "zlib"),
    *("json5", "pathspec", "tree_sitter", "tree_sitter_bash", "yaml", "shortlog_core"),
}


def test_the_core_imports_and_calls_nothing_that_has_effects():
    imported, called = set(), set()
    for path in Path(shortlog_core.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                called.add(node.func.id)
    assert "re" in imported
    assert imported <= ALLOWED
    assert not called & {"open", "print", "input", "exec", "eval", "__import__"}
