"""Recognising and masking secrets. Mask text before truncating it, because half a secret matches no pattern."""

import posixpath
import re
from collections.abc import Iterable

MASK = "[secret]"
_SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials"),
    *("credentials", "credentials.json", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk"),
)
# An example file name for each glob, such as `a.pem`.
SECRET_NAMES = tuple(glob.replace("*", "a") for glob in _SECRET_FILES)
_ANY_SECRET_FILE = "(?is)" + "|".join(re.escape(glob).replace(r"\*", ".*") for glob in _SECRET_FILES)
# The endings of files that only look like secrets. cacert.pem is in most virtual environments.
_HARMLESS_ENDINGS = (".example", ".sample", ".template", ".dist", ".pub", "cacert.pem")
# Shorter values are not masked: local servers accept dummy keys like "x", which occur in any text.
_SHORTEST_KNOWN_SECRET = 6
# Settings of `diff` in a gitattributes file: treat the file as binary, or reset the attribute to unspecified.
_HIDDEN = "-diff"
_AS_USUAL = "!diff"

# A variable, field or option is taken to hold a secret if its name ends like this.
_SECRET_NAME_ENDING = (
    r"(?:secret|token|passw(?:or)?d|passphrase|_pass|_pwd|credentials?|(?:api|access|private|auth)[_-]?key|_key)"
)
# Not after a letter or digit, unless the letter ends an escaped \n, \r or \t, as in JSON.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
# `PASSWORD=`, `"api_key": ` or `token: str = `
_ASSIGNED_NAME = (
    rf"{_SECRET_NAME_ENDING}(?:_\w{{1,20}})?"  # the name, perhaps with a suffix
    r"\\?[\"']?"  # the closing quote, if the name is quoted
    r"(?:: ?\w{1,12})?"  # a type annotation, if any
    r"[ \t]*(?:=>|:=|[:=])[ \t]*"
)
# After the `=` or `:`, text like this is code rather than a secret, and is not masked. Examples are `token == other`,
# `token = next(tokens)` and `password: str`.
_ORDINARY_CODE = r"[=>]|[\w.]+[(\[]|(?:str|string|int|bool|none|null|true|false)\b"
_ASSIGNED_VALUE = (
    r"\\?\"[^\"\n]+\"?"  # in double quotes, which JSON may have escaped
    r"|'[^'\n]+'?"  # in single quotes
    rf"|(?!{_ORDINARY_CODE})[^\s\"']+"  # bare
)
_PASSWORD_OPTION = (
    r"mysql\w*\b[^\n]{0,200}? -p"  # mysql -pPASSWORD
    r"|sshpass -p ?"  # sshpass -p PASSWORD
    r"|curl\b[^\n]{0,200}? (?:-u|--user) [^\s:]{1,100}:"  # curl -u USER:PASSWORD
)
# Each match is replaced by MASK. Text in a capturing group, such as `password=`, is kept in front of the mask.
_PATTERNS = (
    # A PEM private key.
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)",
    # Lines of base64, which may be a key's body without its BEGIN line.
    r"(?m)^\W?[A-Za-z0-9+/]{60,}={0,2}$(?:\n\W?[A-Za-z0-9+/]+={0,2}$)*",
    # Tokens with their vendor's prefix. A token like `sk-…` must contain a digit or a capital, so that hyphenated words
    # do not match.
    _WORD_START + r"(?:sk|pk|rk)[-_](?=[\w-]{0,100}[\dA-Z])[\w-]{16,}",
    _WORD_START + r"(?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|ya29\.|SG\.)[\w.-]{16,}",
    _WORD_START + r"(?:hf_|gsk_|xai-|pplx-|r8_|pypi-|npm_|whsec_|dop_v1_|shpat_|ATBB|ATATT)[A-Za-z0-9]{16}[\w=-]*",
    # An AWS access key, a Google API key, or a JWT.
    _WORD_START + r"(?:(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    # In a URL: a password, a token in place of the user, and a webhook's path.
    r"(://[^\s/:@]{0,100}:)[^\s/]+(?=@)",
    r"(://)[\w-]{20,}(?=@)",
    r"(hooks\.slack\.com/services/|/api/webhooks/)\S+",
    # In an HTTP header.
    r"(?i)((?:authorization|cookie)[\"']?\s*[:=]\s*[\"']?)[^\n\"']+",
    r"(?i)(\bbearer\s+)[\w.~+/=-]{12,}",
    # On a command line: after the password option of mysql, sshpass or curl, or after an option like `--api-key`.
    rf"(\b(?:{_PASSWORD_OPTION}))\S+",
    rf"(?i)(--[\w-]{{0,30}}{_SECRET_NAME_ENDING} +)(?:\"[^\"\n]*\"|'[^'\n]*'|[^\s-]\S*)",
    # NAME=value and "name": "value".
    rf"(?i)({_ASSIGNED_NAME})(?:{_ASSIGNED_VALUE})",
)


def is_secret_file(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(re.fullmatch(_ANY_SECRET_FILE, name)) and not name.endswith(_HARMLESS_ENDINGS)


def is_secret_name(name: str) -> bool:
    """Whether a variable, field or header of this name holds a secret."""
    return bool(re.search(rf"(?i)(?:{_SECRET_NAME_ENDING}|authorization|cookie)\Z", name))


def git_attributes(denied: Iterable[str], asked_for: Iterable[str], *, secrets: bool) -> str:
    """The text of a gitattributes file that marks files as binary, so that git's diffs do not show their content.

    Files that match the `denied` globs are always hidden. If `secrets` is true, files such as `.env` are hidden too,
    except any that match the `asked_for` globs.
    """
    lines: list[str] = []
    if secrets:
        lines += (_attribute(_in_any_case(glob), _HIDDEN) for glob in _SECRET_FILES)
        lines += (_attribute(f"*{ending}", _AS_USUAL) for ending in _HARMLESS_ENDINGS)
        lines += (_attribute(glob, _AS_USUAL) for glob in asked_for)
    lines += (_attribute(glob, _HIDDEN) for glob in denied)  # last, since a later line wins
    return "".join(lines)


def _attribute(glob: str, state: str) -> str:
    without_blanks = re.sub(r"\s", "?", glob)  # white space would end the pattern, so the wildcard `?` replaces it
    return f"{without_blanks} {state}\n"


def _in_any_case(glob: str) -> str:
    """A case-insensitive form of the glob: `*.pem` gives `*.[pP][eE][mM]`."""
    return "".join(f"[{char}{char.upper()}]" if char.isalpha() else char for char in glob)


def mask_secrets(text: str, known: Iterable[str] = ()) -> str:
    """`text` without the `known` values, and without anything shaped like a token, key or password."""
    for value in sorted(known, key=len, reverse=True):  # longest first, in case one value contains another
        if len(value) >= _SHORTEST_KNOWN_SECRET:
            text = text.replace(value, MASK)
    for pattern in _PATTERNS:
        text = re.sub(pattern, _masked, text)
    return text


def _masked(match: re.Match[str]) -> str:
    kept = "".join(match.groups())
    return kept + MASK
