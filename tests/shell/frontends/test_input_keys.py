"""Vi keys, and the clipboard's image."""

import base64
import re

import pytest

from shortlog.frontends.repl.clipboard_image import read_image
from shortlog_core import limits
from shortlog_core.errors import UserError
from support.provider import Reply
from support.world import IDLE, calls, shell, until

ESC = "\x1b"
CTRL_V = "\x16"
PNG = b"\x89PNG\r\n\x1a\n\x00pixels"
PNG_URL = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"


def install(folder, program, output):
    """A clipboard program that prints `output`."""
    (folder / "clipboard").write_bytes(output)
    script = folder / program
    script.write_text(f"#!/bin/sh\n/bin/cat '{folder}/clipboard'\n")
    script.chmod(0o755)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("WAYLAND_DISPLAY", "made-up")
    monkeypatch.delenv("DISPLAY", raising=False)
    return tmp_path


@pytest.mark.parametrize(
    ("program", "output"),
    [("wl-paste", PNG), ("xclip", PNG), ("osascript", f"«data PNGf{PNG.hex().upper()}»\n".encode())],
)
def test_each_desktops_program_gives_the_image(programs, program, output):
    install(programs, program, output)
    assert read_image() == PNG_URL


def test_the_error_says_why_there_is_no_image(programs, monkeypatch):
    with pytest.raises(UserError, match="neither is installed"):
        read_image()
    install(programs, "xclip", PNG + bytes(limits.IMAGE_BYTES))
    with pytest.raises(UserError, match="larger than the limit"):
        read_image()
    install(programs, "xclip", b"some text")
    with pytest.raises(UserError, match="has no image"):
        read_image()
    monkeypatch.delenv("WAYLAND_DISPLAY")
    with pytest.raises(UserError, match="no clipboard to read"):
        read_image()


def test_ctrl_v_sends_the_images_that_are_still_in_the_message(world, tmp_path):
    folder = tmp_path / "programs"
    folder.mkdir()
    install(folder, "wl-paste", PNG)
    world.env["PATH"] = f"{folder}:{world.env['PATH']}"
    with world.repl() as screen:
        screen.see(IDLE)
        screen.send(f"{CTRL_V}\x15see {CTRL_V}\r")  # Ctrl+U deletes the first
        assert "attached [Image 2]\n" in screen.idle("All done.")
    text, image = world.requests()[0].messages[-1]["content"]
    assert text["text"] == "see [Image 2]"
    assert image["image_url"]["url"] == PNG_URL


def test_with_vi_keys_esc_first_leaves_insert_mode_and_then_interrupts(world):
    world.set(general={"vimMode": True})
    world.script(Reply("Working on it. " * 1000, chunk_size=5, chunk_delay=0.1))
    with world.repl() as screen:
        screen.see("INSERT")
        screen.send(f"wrong word{ESC}")
        screen.see("NORMAL")
        screen.send("0dw\r")
        screen.see(re.compile(r"INSERT.*Esc Esc interrupts"))
        until(world.requests)
        screen.send(ESC)
        screen.see(re.compile(r"NORMAL.* · Esc interrupts"))
        screen.send(ESC)
        screen.see("Interrupted.")
    assert world.requests()[0].messages[-1]["content"] == "word"


def test_with_vi_keys_a_no_is_typed_also_from_normal_mode(world):
    world.set(general={"vimMode": True})
    world.script(calls(shell("touch a")))
    with world.repl("go") as screen:
        screen.read_question()
        screen.send(f"x{ESC}")
        screen.see("NORMAL")
        screen.answer("ddn")
        screen.see("All done.")
    assert not (world.project / "a").exists()
