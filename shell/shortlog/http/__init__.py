"""HTTP. Models' requests go through our small `client`, since importing httpx2 takes as long as the rest of a start.

MCP and web_fetch need redirects, OAuth and compression, and use httpx2 through `full_client`. Both get their proxy from
`proxies` and their trusted certificates from `tls`.
"""
