"""Reading an image from the clipboard, with the desktop's own program."""

import base64
import re
import shutil
import subprocess

from shortlog.environment import user_environment
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.tools.builtin.read_file import image_kind

_SECONDS = 3
_KINDS = ("png", "jpeg")
_COMMANDS = (
    ["osascript", "-e", "the clipboard as «class PNGf»"],
    *(["wl-paste", "--no-newline", "--type", f"image/{kind}"] for kind in _KINDS),
    *(["xclip", "-selection", "clipboard", "-target", f"image/{kind}", "-out"] for kind in _KINDS),
)
_OTHER_WAY = "@path attaches an image file."


def read_image() -> str:
    """The image as a data URL. Raises UserError if there is none."""
    installed = [command for command in _COMMANDS if shutil.which(command[0])]
    if not installed:
        raise UserError(f"Ctrl+V needs wl-paste (from wl-clipboard) or xclip, and neither is installed. {_OTHER_WAY}")
    for command in installed:
        data = _output_of(command)
        kind = image_kind("clipboard.png", data)  # by its bytes, since xclip may give text when asked for an image
        if not kind:
            continue
        if len(data) > limits.IMAGE_BYTES:
            raise UserError(f"The clipboard's image is larger than the limit of {limits.size(limits.IMAGE_BYTES)}.")
        return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    if not _has_a_desktop():
        raise UserError(f"There is no clipboard to read: neither DISPLAY nor WAYLAND_DISPLAY is set. {_OTHER_WAY}")
    raise UserError("The clipboard has no image. To paste text, use your terminal's own paste key.")


def _has_a_desktop() -> bool:
    environment = user_environment()
    return bool(environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY") or shutil.which("osascript"))


def _output_of(command: list[str]) -> bytes:
    """What the program gives, or nothing if it fails."""
    program = command[0]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=user_environment(), timeout=_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise UserError(f"{program} did not give the clipboard within {_SECONDS} s.") from error
    except OSError as error:
        raise UserError(f"{program} cannot be run: {error.strerror}.") from error
    if done.returncode:
        return b""
    if program == "osascript":  # it prints the bytes in hexadecimal, as «data PNGf89504E…»
        digits = re.search(rb"PNGf((?:[0-9A-F]{2})++)", done.stdout)
        return bytes.fromhex(digits[1].decode()) if digits else b""
    return done.stdout
