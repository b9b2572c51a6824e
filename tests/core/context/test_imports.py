"""Which `@path`s in an instruction file are imports."""

import pytest

from shortlog_core.context.imports import imported_names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@a.md\nSee @docs/b.md, and **@c.md**.", ["a.md", "docs/b.md", "c.md"]),
        (r"@a.md#tests @my\ notes.md", ["a.md", "my notes.md"]),
        ("me@example.com", []),
        ("`see @a.md` and `` ` @b.md `` but @c.md", ["c.md"]),
        ("A lone ` tick\n\n@a.md and `x`", ["a.md"]),
        ("```sh\n@a.md\n```\n@b.md", ["b.md"]),
        ("````\n```\n@a.md\n```\n````\n@b.md", ["b.md"]),
        ("- item\n  ~~~\n  @a.md\n  ~~~", []),
        ("```\n@a.md", []),
        ("Text\n\n    @a.md\n\n@b.md", ["b.md"]),
        ("- item\n\n    - @a.md", ["a.md"]),
        ("<!--\n@a.md\n-->", []),
    ],
)
def test_only_prose_imports(text, names):
    assert [spellings[-1] for spellings in imported_names(text)] == names
