"""`serve`: a model behind TF Serving's REST protocol, with a page on which to try it."""

import contextlib
import os
from urllib.parse import quote

import click

from tp_rationale.commands import shared
from tp_rationale.errors import UsageError

_TOKEN, _SHORTEST_TOKEN = "TP_RATIONALE_TOKEN", 16


@click.command()
@shared.model_option
@click.option(
    "--host",
    metavar="H",
    default="127.0.0.1",
    show_default=True,
    help=f"The address to listen on. One that other machines can reach needs a token in {_TOKEN}.",
)
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=8501,
    show_default=True,
    help="0 takes any free port.",
)
def serve(model: str | None, host: str, port: int) -> None:
    """Answer over HTTP as TF Serving does, and show a page on which to try the model.

    Given a base folder, it follows `promote` and a roll-back. Ctrl-C lets running requests end.
    """
    from tp_rationale.model import SYNTHETIC_NOTICE
    from tp_rationale.serving import server
    from tp_rationale.serving.guard import is_local
    from tp_rationale.serving.watcher import Watcher

    token = os.environ.get(_TOKEN, "").strip()
    remedy = (
        f"Set {_TOKEN} to a secret of {_SHORTEST_TOKEN} or more characters, as from `openssl rand -hex 16`."
    )
    if not token and not is_local(host):
        raise UsageError(f"With this --host, other machines could call the model. {remedy}")
    if token and not (len(token) >= _SHORTEST_TOKEN and token.isascii()):
        raise UsageError(f"The token is too short, or is not ASCII. {remedy}")
    watcher = Watcher(model, shared.notify)
    with server.listen(host, port) as listener:
        watcher.start()
        if watcher.current.model.synthetic:
            shared.notify(SYNTHETIC_NOTICE)
        if not is_local(host):
            shared.notify("Texts and the token cross the network unencrypted, unless a proxy adds HTTPS.")
        address = server.address(listener)
        with contextlib.suppress(KeyboardInterrupt):
            shared.notify(
                f"Serving {watcher.current.model.id}. Ctrl-C ends.\n"
                f"Try it:   {address}/\n"
                f"Call it:  POST {address}/v1/models/{quote(watcher.name)}:predict"
            )
            server.run(watcher, listener, token or None, shared.notify)
