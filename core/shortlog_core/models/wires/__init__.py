"""The provider APIs. For each one, a module encodes requests and another parses the streamed replies."""
