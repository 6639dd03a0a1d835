"""The server's addresses."""

import asyncio
import json
import re
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tp_rationale.messages import Notify, printable
from tp_rationale.serving import playground, protocol
from tp_rationale.serving.batcher import Batcher
from tp_rationale.serving.guard import Guard, body_of, error_reply
from tp_rationale.serving.protocol import invalid
from tp_rationale.serving.watcher import Version, Watcher
from tp_rationale.store.session import has_transformer

_WHICH = r"(?:/versions/(?P<version>[0-9]+)|/labels/(?P<label>[^/:]+))?"
_PATHS = {
    "GET": re.compile(rf"(?i)/v1/models(?:/(?P<name>[^/:]+))?{_WHICH}(?:/(?P<verb>metadata))?"),
    "POST": re.compile(rf"(?i)/v1/models/(?P<name>[^/:]+){_WHICH}:(?P<verb>predict|classify|regress)"),
}
_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; "
    "img-src data:; frame-ancestors 'none'; form-action 'none'"
)


def _json(value: Any) -> Response:
    """Starlette's own cannot write a lone surrogate, which a pasted text may have."""
    return Response(json.dumps(value), media_type="application/json")


class _Endpoints:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._batcher = watcher, Batcher()
        self._one_at_a_time = asyncio.Lock()
        """The page's requests leave the other threads to the batches."""

    async def rest(self, request: Request) -> Response:
        path, served = request.scope["path"], self._watcher.current
        ours = f"This server has /v1/models/{self._watcher.name}, at version {served.number}."
        if not (request.method in _PATHS and (found := _PATHS[request.method].fullmatch(path))):
            raise invalid(f"Malformed request: {request.method} {printable(path)}. {ours}")
        name, digits, verb = found["name"], found["version"], (found["verb"] or "").lower()
        if not name:
            raise invalid(f"Missing model name in request. {ours}")
        if digits and (len(digits) > 19 or int(digits) >= 2**63):
            raise invalid(f"Failed to convert version: {digits} to numeric. {ours}")
        if found["label"]:
            raise invalid(f"Unrecognized servable version label: {printable(found['label'])}. {ours}")
        version, known = int(digits) if digits else None, name == self._watcher.name
        if not verb:
            if known and (states := self._states(served, version)):
                return _json({"model_version_status": states})
            wanted = "any versions" if version is None else f"version {version}"
            raise HTTPException(404, f"Could not find {wanted} of model {printable(name)}. {ours}")
        if not known or version not in (None, served.number):
            wanted = f"Latest({name})" if version is None else f"Specific({name}, {version})"
            raise HTTPException(404, f"Servable not found for request: {printable(wanted)}. {ours}")
        if verb == "metadata":
            spec = {"name": name, "signature_name": "", "version": str(served.number)}
            return _json(
                {"model_spec": spec, "metadata": {"signature_def": {"signature_def": served.signatures}}}
            )
        if verb != "predict":
            raise invalid(f"The model has no signature to {verb} tf.Examples. Call :predict.")
        call = protocol.read_call(await body_of(request), served.session.signatures)
        outputs = await self._batcher.run(served.session, call, has_transformer(served.model.metadata))
        return Response(protocol.reply(call, outputs), media_type="application/json")

    def _states(self, served: Version, version: int | None) -> list[dict[str, Any]]:
        fine = {"error_code": "OK", "error_message": ""}
        failed = {"error_code": "DATA_LOSS", "error_message": "It could not be loaded. See the server's log."}
        return [
            {
                "version": str(number),
                "state": "AVAILABLE" if number == served.number else "END",
                "status": fine if loaded else failed,
            }
            for number, loaded in sorted((self._watcher.ended | {served.number: True}).items(), reverse=True)
            if version in (None, number)
        ]

    def page(self, _: Request) -> Response:
        from tp_rationale.reports.pages import template

        html = template("playground.html").render(name=self._watcher.name)
        return HTMLResponse(html, headers={"Content-Security-Policy": _PAGE_POLICY})

    async def explain(self, request: Request) -> Response:
        asked, model = protocol.json_object(await body_of(request)), self._watcher.current.model
        if not isinstance(text := asked.get("text"), str):
            raise invalid("This address is the page's, and needs a `text`. A program should call :predict.")
        async with self._one_at_a_time:
            if "without" not in asked:
                return _json(await asyncio.to_thread(playground.explained, model, text))
            if asked.get("model") != model.id:
                raise HTTPException(409, "The model has changed since this answer. Press Explain again.")
            target, spans = asked.get("target"), asked["without"]
            if type(target) is not int or not 0 <= target < len(model.targets) or not _lie_in(text, spans):
                raise invalid(
                    "`without` needs [start, end] pairs within the text, and a `target` by its number."
                )
            return _json(await asyncio.to_thread(playground.without, model, text, target, spans))


def _lie_in(text: str, spans: Any) -> bool:
    return (
        isinstance(spans, list)
        and len(spans) <= protocol.MOST_SPANS
        and all(isinstance(span, list) and list(map(type, span)) == [int, int] for span in spans)
        and all(0 <= start < end <= len(text) for start, end in spans)
    )


async def _refused(_: Request, error: Any) -> Response:
    return error_reply(error)


def application(watcher: Watcher, token: str | None, notify: Notify) -> Starlette:
    """Return the application. It has no route to any file."""
    endpoints = _Endpoints(watcher)
    routes = [
        Route(
            "/v1/{rest:path}", endpoints.rest, methods=["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
        ),
        Route("/", endpoints.page),
        Route("/explain", endpoints.explain, methods=["POST"]),
    ]
    guard = Middleware(Guard, token=token, notify=notify)
    return Starlette(routes=routes, middleware=[guard], exception_handlers={HTTPException: _refused})
