"""The websocket between a page and its kernel."""

from typing import Any
from weakref import WeakSet

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

_answered: WeakSet[Any] = WeakSet()  # the kernels that have sent a page their widgets


class Channels(ZMQChannelsWebsocketConnection):
    """Keeps a new page from hearing of widgets until the kernel answers its request for them all.

    A job that ends just before that would announce charts whose parts the page lacks, and they would never be drawn.
    The answer holds everything that is dropped here.
    """

    def handle_outgoing_message(self, stream: str, outgoing_msg: list[Any]) -> None:
        if self.kernel_manager not in _answered:
            _, (_, header, parent, *_) = self.session.feed_identities(outgoing_msg)
            if self.session.unpack(header)["msg_type"] in ("comm_open", "comm_msg"):
                if self.session.unpack(parent).get("msg_type") != "comm_msg":
                    return
                _answered.add(self.kernel_manager)
        super().handle_outgoing_message(stream, outgoing_msg)
