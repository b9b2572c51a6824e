"""Moving requests and replies over HTTP or through litellm."""
