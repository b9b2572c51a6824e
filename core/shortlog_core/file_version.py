"""What a path held at one moment. docs/sessions.md describes the stored forms, which must never change."""

from typing import NamedTuple

_FOLDER = "folder"
_HUNKS = "hunks"
_UNSTORED = "~"
LINK = "link"


class Identity(NamedTuple):
    """Identifies a file that has no stored copy. An identity survives a rename, and changes on a write."""

    inode: int
    modified_ns: int
    size: int

    def __str__(self) -> str:
        return f"{_UNSTORED}{self.inode}-{self.modified_ns}-{self.size}"


class Version(str):
    """A string of the form `MODE:CONTENT`, exactly as it is saved in session files. Only this class parses it.

    "Stored" means that the checkpoint store has a copy of the contents, under their SHA-256 hash.

    | form                     | is                                                             |
    |--------------------------|----------------------------------------------------------------|
    | (empty, and false)       | nothing: the path did not exist                                |
    | `644:SHA256`             | a file whose contents are stored                               |
    | `link:SHA256`            | a symbolic link, whose target is stored                        |
    | `644:~INODE-TIME-SIZE`   | a file whose contents are not stored                           |
    | `755:folder`             | a folder                                                       |
    | `:folder`                | a folder whose mode was not recorded                           |
    | `hunks:`                 | a file before another agent's edit; its contents are unknown   |
    | `hunks:SHA256`           | the file after that edit; the hash is of the edit's diff       |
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
    def exists(self) -> bool:
        return bool(self)

    @property
    def mode(self) -> str:
        """The part before the colon: octal permissions, "link", "hunks" or ""."""
        return self.partition(":")[0]

    @property
    def permissions(self) -> int:
        return int(self.mode, 8)

    @property
    def content(self) -> str:
        """The part after the colon: a stored file's hash, an unstored file's identity, or "folder".

        If two files have the same `content`, they have the same bytes, even if their modes differ.
        """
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
        return self.exists and not self.is_folder

    @property
    def is_link(self) -> bool:
        return self.mode == LINK

    @property
    def is_hunks(self) -> bool:
        """Whether this is from another agent's edit, of which only the diff is known."""
        return self.mode == _HUNKS

    @property
    def is_unstored(self) -> bool:
        """Whether this is a file without a stored copy. A folder or an absent path is neither stored nor unstored."""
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
