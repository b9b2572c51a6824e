"""Rules, modes, questions and trust."""
