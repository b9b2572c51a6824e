"""The errors that the user or the model can act on."""


class UserError(Exception):
    """Wrong usage or settings. The message names the cause and the fix."""


class ToolError(Exception):
    """A call cannot be carried out. The message is for the model, and says what to do instead."""
