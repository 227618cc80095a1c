"""The base of the blocks that have only message ports."""

from collections.abc import Callable, Iterator
from typing import Any

import pmt
from gnuradio import gr


class MessageBlock(gr.basic_block):
    """A block of message ports alone, which outlives any message."""

    def __init__(self, name: str) -> None:
        gr.basic_block.__init__(self, name, None, None)
        self._log = gr.logger(name)
        self._last_complaint = ""

    def _listen(self, port: str, handler: Callable[[Any], None]) -> None:
        def guarded(message: Any) -> None:
            try:
                handler(message)
            except Exception as error:  # it would end the block's thread
                self._complain(f'ignored a message on "{port}": {error}')

        # GNU Radio looks a handler up on the block by its name.
        guarded.__name__ = f"_handle_{port}"
        setattr(self, guarded.__name__, guarded)
        self.message_port_register_in(pmt.intern(port))
        self.set_msg_handler(pmt.intern(port), guarded)

    def _waiting(self, port: str) -> Iterator[Any]:
        """Takes the messages that wait at a port."""
        name = pmt.intern(port)
        return (self.delete_head_nowait(name) for _ in range(self.nmsgs(name)))

    def _serve(self, port: str) -> None:
        """Handles them out of turn."""
        for message in self._waiting(port):
            getattr(self, f"_handle_{port}")(message)

    def _complain(self, text: str) -> None:
        """Logs once what would recur with every status."""
        if text != self._last_complaint:
            self._log.warn(text)
        self._last_complaint = text
