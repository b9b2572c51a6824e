"""What a path held at one moment. docs/sessions.md describes the stored forms, which must never change."""

from typing import NamedTuple

_FOLDER = "folder"
_HUNKS = "hunks"
_UNSTORED = "~"
LINK = "link"


class Identity(NamedTuple):
    """Stands for contents that are not stored. Moving the file keeps it; writing to the file changes it."""

    inode: int
    modified_ns: int
    size: int

    def __str__(self) -> str:
        return f"{_UNSTORED}{self.inode}-{self.modified_ns}-{self.size}"


class Version(str):
    """A version is its own stored form, `MODE:CONTENT`. Only this class takes that apart.

    | form                     | is                                                             |
    |--------------------------|----------------------------------------------------------------|
    | (empty, and false)       | nothing: the path did not exist                                |
    | `644:SHA256`             | a file whose contents are stored                               |
    | `link:SHA256`            | a symbolic link, whose target is stored                        |
    | `644:~INODE-TIME-SIZE`   | a file whose contents are not stored                           |
    | `755:folder`, `:folder`  | a folder, and one whose mode was not recorded                  |
    | `hunks:SHA256`, `hunks:` | after and before an edit of which another agent kept only hunks |
    """

    __slots__ = ()

    @staticmethod
    def stored(mode: str, digest: str) -> "Version":
        """`mode` is octal, or LINK."""
        return Version(f"{mode}:{digest}")

    @staticmethod
    def unstored(permissions: int, identity: Identity) -> "Version":
        return Version(f"{permissions:o}:{identity}")

    @staticmethod
    def folder(permissions: int) -> "Version":
        return Version(f"{permissions:o}:{_FOLDER}")

    @staticmethod
    def hunks(digest: str = "") -> "Version":
        return Version(f"{_HUNKS}:{digest}")

    @property
    def mode(self) -> str:
        return self.partition(":")[0]

    @property
    def permissions(self) -> int:
        return int(self.mode, 8)

    @property
    def content(self) -> str:
        """What the contents are known by. Two files with the same contents share it, whatever their modes."""
        return self.partition(":")[2]

    @property
    def is_folder(self) -> bool:
        return self.content == _FOLDER

    @property
    def is_file(self) -> bool:
        """Whether it is anything but a folder or nothing. A link counts."""
        return bool(self) and not self.is_folder

    @property
    def is_link(self) -> bool:
        return self.mode == LINK

    @property
    def is_hunks(self) -> bool:
        return self.mode == _HUNKS

    @property
    def is_unstored(self) -> bool:
        return self.content.startswith(_UNSTORED)

    @property
    def is_stored(self) -> bool:
        content = self.content
        return bool(self) and content != _FOLDER and not content.startswith(_UNSTORED)

    def describes(self, found: "Version") -> bool:
        """Whether what was `found` on disk is what this record says."""
        return self == found or (self == SOME_FOLDER and found.is_folder)


ABSENT = Version("")
SOME_FOLDER = Version(f":{_FOLDER}")
