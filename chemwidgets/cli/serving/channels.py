"""The websocket between a page and its kernel."""

from itertools import accumulate, pairwise
from typing import Any

from jupyter_server.services.kernels.connection.base import deserialize_msg_from_ws_v1
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

from chemwidgets.cli.serving.parcels import PARCEL


class Channels(ZMQChannelsWebsocketConnection):
    """Opens parcels for a client of Jupyter's older protocol, to which a page falls back behind some proxies."""

    def handle_outgoing_message(self, stream: Any, outgoing_msg: list[Any]) -> None:
        message: Any
        identities, message = self.session.feed_identities(outgoing_msg)
        _, header, _, _, content, *buffers = message
        if self.subprotocol or self.session.unpack(header)["msg_type"] != PARCEL:
            super().handle_outgoing_message(stream, outgoing_msg)
            return
        for start, end in pairwise(accumulate(self.session.unpack(content)["sizes"], initial=0)):
            _, parts = deserialize_msg_from_ws_v1(buffers[0][start:end])
            super().handle_outgoing_message(stream, [*identities, b"<IDS|MSG>", self.session.sign(parts[:4]), *parts])
