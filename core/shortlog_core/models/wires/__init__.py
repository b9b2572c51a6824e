"""Each API that we speak: from a request to its bytes, and from its stream's events to a reply."""
