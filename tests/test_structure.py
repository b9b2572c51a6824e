"""The shape of the source, as docs/development.md describes it."""

import ast
import re
import sys
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

from shortlog_core.tools.calls.registry import BUILT_IN

TOP = Path(__file__).parents[1]
TREES = {
    ".".join(path.relative_to(TOP / folder).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text()
    )
    for folder in ("core", "shell")
    for path in (TOP / folder).rglob("*.py")
}
# Whole modules in which nothing has an effect, and single names from those in which something does.
PURE_MODULES = """
    __future__ abc base64 bisect collections collections.abc copy dataclasses datetime difflib functools hashlib heapq
    ipaddress itertools json json5 operator posixpath rapidfuzz.distance re shlex string tree_sitter tree_sitter_bash
    types typing unicodedata urllib.parse yaml zlib
"""
PURE_NAMES = """
    contextlib.suppress email.utils.mktime_tz email.utils.parsedate_tz fnmatch.fnmatchcase pathspec.GitIgnoreSpec
"""
PURE = {*PURE_MODULES.split(), *PURE_NAMES.split()}
PURE_PATH_FUNCTIONS = {"basename", "dirname", "join", "normpath", "splitext"}


def within(*packages):
    return {name: tree for name, tree in TREES.items() if any(f"{name}.".startswith(f"{p}.") for p in packages)}


def nodes(trees, kind):
    return [(name, node) for name, tree in trees.items() for node in ast.walk(tree) if isinstance(node, kind)]


def imports(tree):
    """Every import, also those in functions and for types: the module, and the name taken from it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, f"{node.module}.{alias.name}") for alias in node.names)


def test_the_core_imports_and_calls_nothing_that_has_effects():
    core = within("shortlog_core")
    outside = {pair for tree in core.values() for pair in imports(tree) if pair[0] not in core}
    assert ("re", "re") in outside
    assert [name for module, name in outside if not {module, name} & PURE] == []
    called = {node.func.id for _, node in nodes(core, ast.Call) if isinstance(node.func, ast.Name)}
    assert not called & {"open", "print", "input", "exec", "eval", "__import__"}
    assert not {node.attr for _, node in nodes(core, ast.Attribute)} & {"today", "utcnow", "astimezone"}
    assert "datetime.now" not in "".join(map(ast.unparse, core.values()))
    of_paths = {node.attr for _, node in nodes(core, ast.Attribute) if getattr(node.value, "id", "") == "posixpath"}
    assert of_paths <= PURE_PATH_FUNCTIONS


def modules_used_by(name):
    return {full if full in TREES else module for module, full in imports(TREES[name])} & TREES.keys()


def folder_of(module):
    """A file at a package's top stands for itself, since both the first and the last layer are there."""
    is_package = any(other.startswith(f"{module}.") for other in TREES)
    if is_package or module.count(".") == 1:
        return module
    return module.rpartition(".")[0]


def test_imports_make_no_circle():
    graph = {}
    for name in TREES:
        direct = modules_used_by(name)
        above = {module.rsplit(".", up)[0] for module in direct for up in (1, 2, 3)}  # their __init__ runs too
        graph[name] = direct | {package for package in above if not f"{name}.".startswith(f"{package}.")}
    assert "shortlog_core.events" in graph["shortlog.agent.loop"]
    TopologicalSorter(graph).prepare()


def test_folders_make_no_circle():
    graph = defaultdict(set)
    for name in TREES:
        folder = folder_of(name)
        graph[folder] |= {folder_of(module) for module in modules_used_by(name)} - {folder}
    assert "shortlog_core.session" in graph["shortlog_core.screen"]
    TopologicalSorter(graph).prepare()


def test_a_types_name_means_one_thing():
    names = Counter()
    for tree in TREES.values():
        names.update(node.name for node in tree.body if isinstance(node, ast.ClassDef))
        assigned = (ast.unparse(node.targets[0]) for node in tree.body if isinstance(node, ast.Assign))
        names.update(name for name in assigned if re.fullmatch(r"[A-Z]+[a-z]\w*", name))
    assert names["Status"] == 1
    assert [name for name, times in names.items() if times > 1 and name[0] != "_"] == []


def test_only_a_tools_own_files_know_its_name():
    homes = within("shortlog_core.tools", "shortlog_core.formats", "shortlog.tools", "shortlog.demo")
    others = {name: tree for name, tree in TREES.items() if name not in homes}
    names = {spec.name for spec in BUILT_IN} - {"edit", "job", "web_fetch"} | {"mcp__"}  # these have other senses
    assert [(name, node.value) for name, node in nodes(others, ast.Constant) if node.value in names] == []
    compared = [(name, ast.unparse(node)) for name, node in nodes(others, ast.Compare)]
    assert [pair for pair in compared if re.match(r"(step\.)?(call|spec)\.name [!=]=", pair[1])] == []


def test_a_front_end_knows_only_the_agents_methods():
    fronts = within("shortlog.frontends")
    parts = ("shortlog.agent.", "shortlog.tools", "shortlog.session.log", "shortlog.changes.checkpoints")
    assert [module for tree in fronts.values() for module, _ in imports(tree) if module.startswith(parts)] == []


def test_the_agent_shows_a_front_end_only_its_controls():
    seen_by_fronts = within("shortlog.agent.agent", "shortlog.agent.controls", "shortlog.agent.turns")
    statements = [ast.unparse(node) for _, node in nodes(seen_by_fronts, ast.Assign | ast.AnnAssign)]
    public_fields = [statement for statement in statements if re.match(r"self\.[a-z]", statement)]
    assert public_fields
    assert [field for field in public_fields if not re.match(r"self\.\w+ = \w+Controls\(", field)] == []


def test_nothing_private_of_another_object_or_library_is_used():
    for name, tree in TREES.items():
        attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
        own = {
            node.attr for node in attributes if isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
        }
        own |= {
            "_replace",
            "_asdict",
            "_field_defaults",
            "_fields",
            "_make",
            "_exit",
        }  # documented, despite their names
        own |= {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
        used = {node.attr for node in attributes if node.attr[0] == "_" and node.attr[1] != "_"}
        assert used <= own, name
        assert [full for _, full in imports(tree) if "._" in full] == [], name


def test_every_library_that_is_imported_is_a_dependency():
    declared = (TOP / "pyproject.toml").read_text().replace("-", "_").replace("beautifulsoup4", "bs4").lower()
    used = {module.partition(".")[0] for tree in TREES.values() for module, _ in imports(tree)}
    assert [name for name in used - sys.stdlib_module_names if name not in declared] == []
