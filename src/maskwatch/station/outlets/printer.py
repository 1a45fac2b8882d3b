"""Events on standard output, from a thread, so that a paused terminal stops no reminder."""

from collections.abc import Callable

from maskwatch.errors import cause
from maskwatch.station.events import Event
from maskwatch.station.outlets.outlet import DeliveryError, Outlet


class PrinterOutlet(Outlet):
    def __init__(self, show: Callable[[Event], None]) -> None:
        super().__init__("output")
        self.is_unread = False
        """Whether the pipe's reader has gone, as `head` does."""
        self._show = show

    def wants(self, event: Event) -> bool:
        return not event.is_test

    def deliver(self, event: Event) -> None:
        try:
            self._show(event)
        except BrokenPipeError:
            self.is_unread = True
        except OSError as error:
            raise DeliveryError(cause(error), tries=1) from None
