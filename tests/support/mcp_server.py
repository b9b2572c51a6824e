"""An MCP server made with the SDK: `mcp_server.py` on stdio, `mcp_server.py FD` over HTTP on that listening socket."""

import os
import socket
import sys

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

NAMES = ["echo", "fail", "media", "die", "hang", "odd name." + "x" * 80]


async def list_tools(context, params):
    at = int(params.cursor or 0) if params else 0
    tools = [types.Tool(name=name, input_schema={"type": "object"}) for name in NAMES[at : at + 2]]
    return types.ListToolsResult(tools=tools, next_cursor=str(at + 2) if NAMES[at + 2 :] else None)


async def call_tool(context, params):
    if params.name == "die":
        os._exit(1)
    if params.name == "hang":
        await anyio.sleep_forever()
    if params.name == "media":
        image = types.ImageContent(data="aGk=", mime_type="image/png")
        return types.CallToolResult(content=[image, types.AudioContent(data="aGk=", mime_type="audio/wav")])
    header = context.request.headers.get("x-token") if context.request else None
    text = (
        f"{params.name[:4]} {params.arguments} key={os.environ.get('MY_KEY')} token={os.environ.get('TOKEN', header)}"
    )
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=params.name == "fail")


server = Server("test", on_list_tools=list_tools, on_call_tool=call_tool)


async def on_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if sys.argv[1:]:
    import uvicorn

    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run(
        [socket.socket(fileno=int(sys.argv[1]))]
    )
else:
    anyio.run(on_stdio)
