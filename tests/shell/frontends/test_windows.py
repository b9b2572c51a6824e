"""Python as it is on Windows: without the modules that only Unix has."""

import subprocess
import sys

import pytest

WITHOUT_UNIX = "import sys; sys.modules.update(dict.fromkeys(['fcntl', 'termios', 'pty', 'pwd', 'grp', 'resource']))\n"
COMMAND = "from shortlog.cli import main; main()"
QUERY = """
import asyncio, shortlog
try:
    asyncio.run(anext(shortlog.query("hello")))
except shortlog.UserError as error:
    print(error)
"""


def python(world, code, *flags):
    command = [sys.executable, "-c", WITHOUT_UNIX + code, *flags]
    return subprocess.run(command, cwd=world.project, env=world.env, input="", capture_output=True, text=True)


@pytest.mark.parametrize("flags", [(), ("-p", "hello"), ("--log",), ("--grep", "x"), ("--acp",), ("--demo",)])
def test_the_command_names_wsl_in_one_line(world, flags):
    done = python(world, COMMAND, *flags)
    assert done.stderr == "shortlog: Windows is not supported. Install and run shortlog inside WSL.\n"
    assert done.returncode == 2


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_the_command_still_says_what_it_is(world, flag):
    assert "shortlog" in python(world, COMMAND, flag).stdout


def test_the_package_imports_and_a_query_names_wsl(world):
    assert "inside WSL" in python(world, QUERY).stdout
