"""The limits at which work is refused, truncated or abandoned. docs/limits.md lists them."""

MIB = 1024 * 1024

# Tools
OUTPUT_CHARS = 30_000
READ_LINES = 2_000
READ_BYTES = 60_000  # returned by one read_file call
READ_SCAN_BYTES = 256 * MIB  # how far into a file read_file seeks
EDIT_BYTES = 10 * MIB
IMAGE_BYTES = 5 * MIB
SEARCH_RESULTS = 200  # by default
MOST_SEARCH_RESULTS = 2_000  # if the model asks for more
SEARCH_SECONDS = 20
CALLS_IN_BATCH = 100
COMMAND_SECONDS = 120  # by default
COMMAND_MAX_SECONDS = 3_600  # if the model asks for more
COMMAND_CHARS = 100_000  # a command is passed as one argument, and Linux allows 128 KiB for an argument
KEPT_OUTPUT_BYTES = 100 * MIB  # of the file that keeps one long output in full
KEPT_OUTPUTS_BYTES = 500 * MIB  # of all such files together
KEPT_OUTPUT_DAYS = 7
PAGE_BYTES = 5 * MIB  # of a fetched web page
PAGE_CHARS = 20_000
PAGE_SECONDS = 30
REDIRECTS = 10

# Input, turns and requests to models
GIT_STATUS_SECONDS = 2
MESSAGE_CHARS = 4 * MIB
SETTINGS_BYTES = 256 * 1024
INSTRUCTIONS_BYTES = 256 * 1024
IMPORTED_CHARS = 256 * 1024  # of all that one set of instruction files imports with `@path`
IMPORT_DEPTH = 5
IDENTICAL_FAILURES = 3  # the turn stops after this many identical failed batches in a row
IDENTICAL_SUCCESSES = 5  # the turn stops after this many identical batches in a row with identical output
WAKE_UPS = 5  # the turns that ended jobs may start, between two messages of the user's
STDIN_WAIT_SECONDS = 3  # for piped input to begin
SUBAGENT_REQUESTS = 100
ATTEMPTS = 6  # per request, counting the first
BAD_REPLIES = 3  # malformed replies or calls, before the turn fails
SILENCE_SECONDS = 300.0  # without any data from the provider
RETRY_WAIT_SECONDS = 300.0  # the longest Retry-After that is waited for
KEY_CHECK_SECONDS = 30.0
LABEL_SECONDS = 10.0
LABEL_WAIT_SECONDS = 3.0  # how long output is held back for labels that have not arrived

# MCP servers and hooks
MCP_START_SECONDS = 60  # `npx` and `uvx` may have to download the server first
MCP_WAIT_SECONDS = 5.0  # how long a turn waits for a server that is not ready
MCP_CALL_SECONDS = 300
MCP_MESSAGE_BYTES = 16 * MIB
MCP_STDERR_BYTES = 4 * 1024
MCP_HELPER_SECONDS = 10  # for a server's `headersHelper` command
MCP_HELPER_BYTES = 64 * 1024
MCP_TOOL_PAGES = 100
MCP_LISTED_CHARS = 12_000  # the tools' schemas are sent to the model up front only if they fit in this
MCP_TEXT_CHARS = 2_048  # of a tool's description or a server's instructions
MCP_LOGIN_SECONDS = 300
HOOK_SECONDS = 600
HOOK_PRINTED_BYTES = 10 * MIB  # of all that a hook prints
HOOK_OUTPUT_CHARS = 10_000  # of the reason or context that a hook returns
HOOK_STOP_BLOCKS = 8  # how often Stop hooks may keep one turn from ending

SPECULATED_BATCHES = 3  # how many batches may run for a suggested message before the user accepts it

# Checkpoints (the snapshots of the project that undo relies on)
CHECKPOINT_SECONDS = 60
CHECKPOINT_FILES = 50_000
CHECKPOINT_BYTES = 500 * MIB
# A git-ignored folder is not stored if it exceeds either of the next two limits.
CHECKPOINT_IGNORED_FILES = 1_000
CHECKPOINT_IGNORED_BYTES = 20 * MIB
CHECKPOINT_UNSTORED_FILES = 3_000  # how many files in unstored folders are still checked for changes one by one
CHECKPOINT_STORE_BYTES = 1024 * MIB
CHECKPOINT_DAYS = 30
CHECKPOINT_HURRY_SECONDS = 0.3  # how long storing files and counting changed lines may go on after an interrupt
ASIDE_BYTES = 4096 * MIB  # of the backups of files that an undo removed or overwrote
ASIDE_DAYS = 30


def size(limit: int) -> str:
    """A limit in bytes as text, such as "10 MiB"."""
    if limit >= 1024 * MIB:
        return f"{limit // (1024 * MIB)} GiB"
    if limit >= MIB:
        return f"{limit // MIB} MiB"
    return f"{limit // 1024} KiB"
