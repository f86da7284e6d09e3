"""What a served kernel sends, read back with Jupyter's own reader of websocket frames."""

import asyncio
import json
from itertools import accumulate, pairwise

import numpy as np
from jupyter_client.session import Session
from jupyter_server.services.kernels.connection.base import deserialize_msg_from_ws_v1

from chemwidgets.cli.serving.parcels import Outbox

FROM_PAGE, FROM_CELL = (Session().msg(kind) for kind in ("comm_msg", "execute_request"))


def sent_by(act):
    """Each message that leaves, as its kind, or for a parcel the list of its contents and buffers."""
    session, sent = Session(), []

    def record(stream, kind, content, parent=None, buffers=None, **options):
        if kind != "parcel":
            return sent.append(kind)
        frames = [buffers[0][start:end] for start, end in pairwise(accumulate(content["sizes"], initial=0))]
        messages = [parts for _, parts in map(deserialize_msg_from_ws_v1, frames)]
        return sent.append([(json.loads(parts[3]), *parts[4:]) for parts in messages])

    async def in_a_kernel():
        session.send = record
        outbox = Outbox(session)
        act(lambda kind, content, parent=FROM_PAGE, **more: outbox.send(None, kind, content, parent=parent, **more))
        await asyncio.sleep(0)

    asyncio.run(in_a_kernel())
    return sent


def test_a_redraw_leaves_as_one_parcel_before_the_kernel_says_that_it_is_idle():
    values = np.arange(3.0)

    def redraw(send):
        send("comm_open", {"n": 1})
        send("comm_msg", {"n": "é"}, buffers=[memoryview(values), b"png"])
        send("status", {})
        send("comm_msg", {"n": 3})

    assert sent_by(redraw) == [[({"n": 1},), ({"n": "é"}, values.tobytes(), b"png")], "status", [({"n": 3},)]]


def test_a_download_goes_alone_and_in_its_turn():
    def download(send):
        send("comm_msg", {"n": 1})
        send("comm_msg", {"n": 2}, buffers=[bytes(2**21)])

    assert sent_by(download) == [[({"n": 1},)], "comm_msg"]


def test_nothing_is_said_of_widgets_until_a_page_has_asked():
    def start(send):
        send("comm_open", {"n": 1}, FROM_CELL)
        send("execute_result", {}, FROM_CELL)
        send("comm_msg", {"n": 2})
        send("comm_open", {"n": 3}, FROM_CELL)

    assert sent_by(start) == ["execute_result", [({"n": 2},), ({"n": 3},)]]
