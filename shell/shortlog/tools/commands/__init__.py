"""Running commands: processes, jobs, the sandbox, and where output is kept."""
