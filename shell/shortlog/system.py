"""Whether shortlog can run on this operating system."""

from shortlog_core.errors import UserError


def require_posix() -> None:
    """Raises UserError on Windows, which lacks the locks, process groups and terminal modes that shortlog uses."""
    try:
        import fcntl  # noqa: F401
    except ImportError:
        raise UserError("Windows is not supported. Install and run shortlog inside WSL.") from None
