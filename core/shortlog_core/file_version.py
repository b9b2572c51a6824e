"""What a path held at one moment. docs/sessions.md describes the stored forms, which must never change."""

from typing import NamedTuple

_FOLDER = "folder"
_HUNKS = "hunks"
_UNSTORED = "~"
LINK = "link"


class Identity(NamedTuple):
    """Identifies contents that have no stored copy. It survives a rename, and changes when the file is written."""

    inode: int
    modified_ns: int
    size: int

    def __str__(self) -> str:
        return f"{_UNSTORED}{self.inode}-{self.modified_ns}-{self.size}"


class Version(str):
    """A string of the form `MODE:CONTENT`, as session files have it. Only this class parses it.

    "Stored" means that the checkpoint store has a copy, under that hash.

    | form                     | is                                                             |
    |--------------------------|----------------------------------------------------------------|
    | (empty, and false)       | nothing: the path did not exist                                |
    | `644:SHA256`             | a file whose contents are stored                               |
    | `link:SHA256`            | a symbolic link, whose target is stored                        |
    | `644:~INODE-TIME-SIZE`   | a file whose contents are not stored                           |
    | `755:folder`, `:folder`  | a folder, and one whose mode was not recorded                  |
    | `hunks:`                 | the unknown file before an edit by another agent               |
    | `hunks:SHA256`           | the file after that edit; only the edit's diff is stored       |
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
        """The part after the colon, such as the hash. Files with the same contents share it, whatever their modes."""
        return self.partition(":")[2]

    @property
    def identity(self) -> str:
        """The `~INODE-TIME-SIZE` of a file without a stored copy, or "" for any other version."""
        return self.content if self.is_unstored else ""

    @property
    def is_folder(self) -> bool:
        return self.content == _FOLDER

    @property
    def is_file(self) -> bool:
        """Whether the path exists and is not a folder. A symlink counts as a file."""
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
        """Whether the version `found` on disk matches this recorded one. SOME_FOLDER matches a folder of any mode."""
        return self == found or (self == SOME_FOLDER and found.is_folder)


ABSENT = Version("")
SOME_FOLDER = Version(f":{_FOLDER}")  # a folder whose mode was not recorded
