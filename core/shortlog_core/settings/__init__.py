"""What settings.json means."""
