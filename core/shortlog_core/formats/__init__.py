"""The data formats that shortlog exchanges with other programs: editors, hooks, scripts and other agents."""
