"""Listening, following the base folder, and stopping."""

import asyncio
import errno
import socket

import uvicorn

from tp_rationale.errors import RationaleError
from tp_rationale.messages import Notify, quoted
from tp_rationale.serving.routes import application
from tp_rationale.serving.watcher import Watcher

_CHECK_SECONDS = 1


def listen(host: str, port: int) -> socket.socket:
    """Take a port, or say why it cannot be had."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:  # a name that cannot be encoded is a TypeError
        code = getattr(error, "errno", None)
        if code in (errno.EADDRINUSE, errno.EACCES):
            state = "is in use" if code == errno.EADDRINUSE else "needs more rights"
            raise RationaleError(f"Port {port} {state}, so choose another with --port.") from error
        raise RationaleError(f"{quoted(host)} is no address of this machine. Check --host.") from error
    # A reply's head and body are sent apart. Without this, the body would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    """Return where a browser finds the server."""
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def _follow(watcher: Watcher) -> None:
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        await asyncio.to_thread(watcher.check)


def run(watcher: Watcher, listener: socket.socket, token: str | None, notify: Notify) -> None:
    """Serve until SIGINT or SIGTERM. The requests that have begun are answered, and then the signal is raised."""
    config = uvicorn.Config(
        application(watcher, token, notify),
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # past the idle time of most clients, which then close first and lose no request
    )

    async def serve() -> None:
        following = asyncio.create_task(_follow(watcher))
        await uvicorn.Server(config).serve([listener])
        following.cancel()

    asyncio.run(serve())
