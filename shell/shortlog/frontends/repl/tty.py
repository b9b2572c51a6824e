"""The terminal's file descriptors, and indexes into the list that `termios.tcgetattr` returns."""

STDIN = 0
STDOUT = 1
READ_BYTES = 65_536

INPUT_MODES = 0  # iflag
LOCAL_MODES = 3  # lflag
CONTROL_CHARACTERS = 6  # cc
