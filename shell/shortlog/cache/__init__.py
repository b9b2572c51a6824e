"""What is derived from saved sessions, kept so that a file is decoded again only once it has changed."""
