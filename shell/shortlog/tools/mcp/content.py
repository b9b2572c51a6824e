"""Converting an MCP server's tool results and resources into the form that the model gets."""

import json

from mcp import types

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.tools.builtin.read_file import IMAGE_FOLLOWS

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def tool_result(call_id: str, result: types.CallToolResult) -> ev.ToolResult:
    """A call's result: all of its text, and the first image of a type and size that models accept."""
    image = _first_usable_image(result)
    # The chosen image is sent separately, so the text gets a placeholder for it.
    texts = [IMAGE_FOLLOWS if part == image else _as_text(part) for part in result.content]
    output = "\n".join(texts)
    if not output and result.structured_content:
        output = json.dumps(result.structured_content)
    image_url = ""
    if image:
        image_url = f"data:{image.mime_type};base64,{image.data}"
    status: ev.Status = "failed" if result.is_error else "ok"
    return ev.ToolResult(call_id=call_id, status=status, output=output, image=image_url)


def attachment(name: str, resource: types.ReadResourceResult) -> ev.Attachment:
    """A resource as an attachment to the user's message. A text that is too long loses its middle."""
    texts = []
    for part in resource.contents:
        if isinstance(part, types.TextResourceContents):
            texts.append(part.text)
        else:
            texts.append("[Binary, left out.]")
    return ev.Attachment(name, head_and_tail("\n".join(texts)))


def _first_usable_image(result: types.CallToolResult) -> types.ImageContent | None:
    images = [part for part in result.content if isinstance(part, types.ImageContent)]
    for image in images:
        if image.mime_type in _IMAGE_TYPES and len(image.data) <= limits.IMAGE_BYTES:
            return image
    return None


def _as_text(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent():
            return part.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"{resource.uri}:\n{resource.text}"
        case types.EmbeddedResource():
            return f"[Binary resource {part.resource.uri}, left out.]"
        case types.ResourceLink():
            return f"[Link to the resource {part.uri}]"
    return f"[Content of type {part.mime_type}, left out.]"
