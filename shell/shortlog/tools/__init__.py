"""The code that carries out tool calls. The function that does so for one tool is called its effect."""
