"""An MCP server made with the SDK: `mcp_server.py` on stdio, or `mcp_server.py FD KIND` on that socket."""

import json
import os
import socket
import sys

import anyio
from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.sse import SseServerTransport
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse

NAMES = ["echo", "fail", "media", "die", "hang", "grow", "odd name." + "x" * 80]
CHANGES = InMemorySubscriptionBus()


async def list_tools(context, params):
    at = int(params.cursor or 0) if params else 0
    about = "a long description " * 9
    tools = [types.Tool(name=name, description=about, input_schema={"type": "object"}) for name in NAMES[at : at + 2]]
    return types.ListToolsResult(tools=tools, next_cursor=str(at + 2) if NAMES[at + 2 :] else None)


async def call_tool(context, params):
    if params.name == "die":
        os._exit(1)
    if params.name == "grow":
        NAMES.extend(f"more{number}" for number in range(100))
        await CHANGES.publish(ToolsListChanged())
        await context.session.send_tool_list_changed()
        await anyio.sleep(0.3)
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


async def read_resource(context, params):
    return types.ReadResourceResult(contents=[types.TextResourceContents(uri=params.uri, text="the note")])


handlers = {"on_list_tools": list_tools, "on_call_tool": call_tool, "on_read_resource": read_resource}
server = Server("test", instructions="Ask nicely.", on_subscriptions_listen=ListenHandler(CHANGES), **handlers)
OPTIONS = server.create_initialization_options(NotificationOptions(tools_changed=True))
events, http = SseServerTransport("/messages"), server.streamable_http_app()


async def on_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, OPTIONS)


async def sse(scope, receive, send):
    if scope["type"] == "http" and scope["method"] == "GET":
        async with events.connect_sse(scope, receive, send) as streams:
            await server.run(*streams, OPTIONS)
    elif scope["type"] == "http":
        await (events.handle_post_message if scope["path"] == "/messages" else JSONResponse({}, 405))(
            scope, receive, send
        )


async def oauth(scope, receive, send):
    """Its own authorisation server, which lets everyone in. As `known-client`, it registers no clients."""
    if scope["type"] != "http" or (request := Request(scope, receive)).headers.get("authorization") == "Bearer token":
        return await http(scope, receive, send)
    base, query = str(request.base_url).rstrip("/"), request.query_params
    if "oauth-protected-resource" in scope["path"]:
        answer = JSONResponse({"resource": f"{base}/mcp", "authorization_servers": [base]})
    elif "oauth-authorization-server" in scope["path"]:
        places = {f"{name}_endpoint": f"{base}/{name}" for name in ("authorization", "token", "registration")}
        methods = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
        answer = JSONResponse({"issuer": base, **places, **methods})
    elif scope["path"] == "/registration" and sys.argv[2] == "known-client":
        answer = JSONResponse({}, 403)
    elif scope["path"] == "/registration":
        answer = JSONResponse({**await request.json(), "client_id": "client"}, 201)
    elif scope["path"] == "/authorization":
        print(json.dumps(dict(query)), flush=True)
        answer = RedirectResponse(f"{query['redirect_uri']}?code=code&state={query['state']}", 302)
    elif scope["path"] == "/token":
        answer = JSONResponse({"access_token": "token", "token_type": "Bearer"})
    else:
        answer = JSONResponse({}, 401, {"WWW-Authenticate": "Bearer"})
    return await answer(scope, receive, send)


if sys.argv[1:]:
    import uvicorn

    app = {"http": http, "sse": sse, "oauth": oauth, "known-client": oauth}[sys.argv[2]]
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    anyio.run(on_stdio)
