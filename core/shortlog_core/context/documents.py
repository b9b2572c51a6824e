"""Parsing the Markdown files of custom commands, skills and subagents."""

import posixpath
import re

from shortlog_core.context.prompts import Document
from shortlog_core.errors import UserError
from shortlog_core.text import one_line

_MOST_DESCRIPTION_CHARS = 1024
_FRONT_MATTER = r"""(?sx)
    \s* --- [ \t]* \n
    (?P<fields> .*? \n )??
    --- [ \t]* (?: \n | \Z )
"""
_FIELD = r"""(?mx)
    ^ ["']? (?P<name> [\w-]+ ) ["']? [ \t]* : [ \t]*
    (?P<value>
        .*
        (?: (?: \n+ \# .* )* \n+ (?: [ \t]+ | -[ ] ) .* )*  # indented lines or list items, with any comments between
    )
"""
_YAML_COMMENT = r"(?m)(?:^|[ \t])#.*"
_LIST_ITEM = r"""[^\s,\[\]"'()]+(?:\([^()]*\))?"""  # such as `Read` or `Bash(git log *)`
# Fields with which Claude Code restricts the model while a command or a skill is in use.
_RESTRICTING_FIELDS = ("hooks", "disallowed-tools")


class FrontMatter:
    """The fields at the top of a Markdown file, and the body below them.

    It is not parsed as a whole, because fields are often invalid YAML, such as `argument-hint: [a] [b]`.
    """

    def __init__(self, text: str, path: str) -> None:
        self._path = path
        self._text = ""
        self.body = text.strip()
        front_matter = re.match(_FRONT_MATTER, text)
        if front_matter:
            self._text = front_matter["fields"] or ""
            self.body = text[front_matter.end() :].strip()
        self._fields: dict[str, re.Match[str]] = {}
        for field in re.finditer(_FIELD, self._text):
            self._fields.setdefault(field["name"].lower(), field)

    def _plain(self, name: str) -> str:
        """A field's value without comments, or "" if there is no such field."""
        field = self._fields.get(name.lower())
        if field is None:
            return ""
        return re.sub(_YAML_COMMENT, "", field["value"]).strip()

    def word(self, name: str) -> str:
        """A field that holds one name or number, or ""."""
        return self._plain(name).strip("\"'")

    def items(self, name: str) -> list[str] | None:
        """A list in any of its forms: `a, b`, `[a, b]`, or a line for each item. None if the field has no value."""
        value = self._plain(name)
        if not value:
            return None
        return [item for item in re.findall(_LIST_ITEM, value) if item not in ("-", ">", "|", ">-", "|-")]

    def description(self) -> str:
        """The field `description`, or else the body's first line. Raises UserError if its quotes are wrong."""
        first_line, _, _ = self.body.partition("\n")
        return self._described() or first_line.lstrip("# ")

    def _described(self) -> str:
        field = self._fields.get("description")
        if field is None:
            return ""
        is_quoted_or_block = field["value"].lstrip().startswith(("'", '"', ">", "|"))
        if not is_quoted_or_block:  # take plain text as it is: YAML would reject a ": " in it
            return field["value"]
        import yaml

        try:
            return str(yaml.safe_load(field.group())[field["name"]])
        except (yaml.YAMLError, TypeError, ValueError, OverflowError) as error:
            line = self._text[: field.start()].count("\n") + 2  # line 1 is the opening "---"
            problem = "the description is not valid YAML; check its quotes."
            raise UserError(f"{self._path}, line {line}: {problem}") from error


def parse_document(name: str, text: str, path: str) -> Document:
    """Parses a custom command or a skill."""
    fields = FrontMatter(text, path)
    return Document(
        name=name,
        description=one_line(fields.description(), _MOST_DESCRIPTION_CHARS),
        body=fields.body,
        path=path,
        user_only=fields.word("disable-model-invocation").lower() in ("true", "yes"),
        model_only=fields.word("user-invocable").lower() in ("false", "no"),
        not_in_force=tuple(field for field in _RESTRICTING_FIELDS if fields.word(field)),
    )


def as_claude_code_reads(document: Document, root: str) -> Document:
    """The document with Claude Code's variables filled in, and taking its arguments by number."""
    folders = {"CLAUDE_PROJECT_DIR": root, "CLAUDE_SKILL_DIR": posixpath.dirname(document.path)}
    body = document.body
    for variable, folder in folders.items():
        body = body.replace(f"${{{variable}}}", folder)
    return document._replace(body=body, numbers_arguments=True)
