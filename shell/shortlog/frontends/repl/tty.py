"""The terminal's file descriptors, and the places in the list that `termios.tcgetattr` returns."""

STDIN = 0
STDOUT = 1
READ_BYTES = 65_536

INPUT_MODES = 0
LOCAL_MODES = 3
CONTROL_CHARACTERS = 6
