"""Who may ask, and how much."""

import asyncio
import base64
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tp_rationale.messages import Notify

MOST_BYTES = 4_000_000
MOST_REQUESTS = 256
_UPLOAD_SECONDS = 30


def is_local(host: str) -> bool:
    """Say whether a name or an address can only mean this machine."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def error_reply(error: HTTPException) -> Response:
    """Return an error in TF Serving's form."""
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


def _offered_token(authorization: str) -> bytes:
    """A program sends it as a bearer token, and a browser as the password that it has asked for."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
    try:
        return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""


class Guard:
    """Middleware that refuses strangers and excess load, and keeps a failure's details out of the log."""

    def __init__(self, app: ASGIApp, token: str | None, notify: Notify) -> None:
        self._app, self._token, self._notify, self._open = app, token, notify, 0

    def _refusal(self, headers: Headers) -> HTTPException | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # A foreign site can point its own name at this machine. It cannot know a token.
        if not self._token and not is_local(re.sub(r":\d+$", "", host)):
            return HTTPException(403, "This server answers only to localhost. Call it by that name.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return HTTPException(
                403, "Pages from other sites may not call this server. Call it from a program."
            )
        offered = _offered_token(headers.get("authorization", ""))
        if self._token and not hmac.compare_digest(offered, self._token.encode()):
            return HTTPException(
                401,
                "The token is missing or wrong. Send `Authorization: Bearer TOKEN`, or give it as the password.",
                {"WWW-Authenticate": 'Basic realm="tp-rationale", charset="UTF-8"'},
            )
        if self._open >= MOST_REQUESTS:
            busy = f"The queue is full, with {MOST_REQUESTS} requests. Try again in a second."
            return HTTPException(503, busy, {"Retry-After": "1"})
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if refusal := self._refusal(Headers(scope=scope)):
            return await error_reply(refusal)(scope, receive, send)
        self._open += 1
        try:
            await self._app(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:  # its message could quote a user's text
            failure = f"A request failed with {type(error).__name__}. Try fewer or shorter texts."
            self._notify(failure)
            await error_reply(HTTPException(500, failure))(scope, receive, send)
        finally:
            self._open -= 1


async def body_of(request: Request) -> bytes:
    """Read a request's body, unless it is too large, or so slow that it would hold its place in the queue."""
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= MOST_BYTES:
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > MOST_BYTES:
                        break
                else:
                    return bytes(body)
        except TimeoutError:
            raise HTTPException(
                408, f"The request took over {_UPLOAD_SECONDS} s to arrive. Send less."
            ) from None
    raise HTTPException(
        413, f"The request is larger than {MOST_BYTES // 10**6} MB. Send fewer or shorter texts."
    )
