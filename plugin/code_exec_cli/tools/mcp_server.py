"""The MCP server. It is the SDK's low-level one, because the tools read their own arguments."""

import asyncio
import json
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from code_exec_service.manifest import read_manifest
from code_exec_service.records import Progress
from code_exec_service.rpc import CallError

from .definitions import EDITOR_INFO, EXECUTE_CODE, LOOKUP_API, Definition
from .replies import Reply, refusal_reply
from .toolbox import Context, Sent, Toolbox

Request = ServerRequestContext[Any]


class _Handlers:
    def __init__(self, choice: str | None) -> None:
        toolbox = Toolbox(choice)
        self._tools = {
            EXECUTE_CODE.name: toolbox.execute_code,
            EDITOR_INFO.name: toolbox.editor_info,
            LOOKUP_API.name: toolbox.lookup_api,
        }
        self._cancellable: dict[str, Sent] = {}

    async def list_tools(self, request: Request, params: object) -> types.ListToolsResult:
        tools = (EXECUTE_CODE, EDITOR_INFO, LOOKUP_API)
        return types.ListToolsResult(tools=[_describe(tool) for tool in tools])

    async def call_tool(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        def remember(sent: Sent) -> None:
            key = str(request.request_id)
            self._cancellable[key] = sent
            sent.answer.add_done_callback(lambda _: self._cancellable.pop(key, None))

        async def report(progress: Progress) -> None:
            total, message = progress["total"] or None, progress["message"] or None
            await request.session.report_progress(progress["done"], total, message)

        client = request.session.client_params
        context = Context(client.client_info.name if client else "MCP client", remember, report)
        try:
            if params.name not in self._tools:
                raise CallError("InvalidRequest", f"The tools are {', '.join(self._tools)}.")
            return _result(await self._tools[params.name](params.arguments or {}, context))
        except CallError as error:
            return _result(refusal_reply(error))

    async def cancelled(self, request: Request, params: types.CancelledNotificationParams) -> None:
        # Not where the call's task is cancelled: that also happens when the client just leaves,
        # and then the run goes on.
        if sent := self._cancellable.get(str(params.request_id)):
            sent.stop()


def serve_stdio(choice: str | None) -> None:
    handlers = _Handlers(choice)
    server: Server[Any] = Server(
        "code-exec",
        version=read_manifest()["version"],
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )
    server.add_notification_handler(
        "notifications/cancelled", types.CancelledNotificationParams, handlers.cancelled
    )

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())


def _describe(tool: Definition) -> types.Tool:
    schema: dict[str, Any] = {"type": "object", "properties": tool.arguments}
    if tool.required:
        schema["required"] = list(tool.required)
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=not tool.read_only
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=schema, annotations=hints
    )


def _result(reply: Reply) -> types.CallToolResult:
    structure = reply.as_json()
    content: list[types.ContentBlock] = [
        types.TextContent(text=json.dumps(structure, ensure_ascii=False)),
        *(
            types.ImageContent(data=each["data"], mime_type=each["mimeType"])
            for each in reply.images
        ),
    ]
    # A run that is still going is no error: an error invites a retry.
    is_error = "errorKind" in reply.data
    return types.CallToolResult(content=content, structured_content=structure, is_error=is_error)
