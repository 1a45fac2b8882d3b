"""Publishing events to a broker, which is also how many stations feed one site."""

import json
import re
import threading
from typing import Any
from urllib.parse import unquote

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from maskwatch.errors import SettingsError, cause
from maskwatch.media.live_address import Url
from maskwatch.station.events import Event
from maskwatch.station.outlets.outlet import DeliveryError, Outlet
from maskwatch.station.settings import MqttSettings

TIMEOUT = 2.0
KEEP_ALIVE = 10


class MqttOutlet(Outlet):
    """Events go to TOPIC/STATION/events; TOPIC/STATION/status holds `online` or `offline`."""

    def __init__(self, settings: MqttSettings, station: str) -> None:
        super().__init__("mqtt")
        url = Url.parse(settings.url.get_secret_value(), ("mqtt", "mqtts"))
        self._place = url.place
        self._station = station
        self._topic = f"{settings.topic.rstrip('/')}/{re.sub(r'[/+#]', '_', station)}"
        self._sent: tuple[Event, MQTTMessageInfo] | None = None
        self._connected = threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if url.login:
            user, _, password = url.login.partition(":")
            client.username_pw_set(unquote(user), unquote(password) or None)
        if url.scheme == "mqtts":
            try:
                client.tls_set(str(settings.ca_file) if settings.ca_file else None)
            except OSError as error:
                raise SettingsError(f"mqtt.ca_file: {cause(error)}") from None
        client.will_set(f"{self._topic}/status", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 4)
        client.on_connect = self._on_connect
        client.on_connect_fail = client.on_disconnect = self._on_loss
        client.connect_async(url.host.strip("[]"), url.port or _port(url), KEEP_ALIVE)

    def start(self) -> None:
        self._client.loop_start()
        super().start()

    def stop(self, deadline: float) -> None:
        super().stop(deadline)
        self._client.on_disconnect = None
        self._client.publish(f"{self._topic}/status", "offline", retain=True)
        was_connected = self._connected.is_set()
        self._client.disconnect()
        if was_connected:  # otherwise its thread may be stuck connecting, and has nothing to send
            self._client.loop_stop()

    def deliver(self, event: Event) -> None:
        # The client's own queue has no bound, so it is given one event at a time. It sends that
        # one again by itself after a reconnection.
        if self._sent is None or self._sent[0] is not event:
            if not self._connected.wait(TIMEOUT):
                raise DeliveryError(self.problem or f"cannot reach {self._place}")
            payload = json.dumps(event.to_dict() | {"station": self._station})
            self._sent = event, self._client.publish(f"{self._topic}/events", payload, qos=1)
        message = self._sent[1]
        message.rc = type(message.rc)(0)  # queued even if the line had just dropped
        message.wait_for_publish(TIMEOUT)
        if not message.is_published():
            raise DeliveryError(self.problem or f"{self._place} does not acknowledge")

    def _on_connect(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            self.report(f"{self._place} refused the connection: {reason}")
            return
        client.publish(f"{self._topic}/status", "online", retain=True)
        self._connected.set()
        self.report(None)

    def _on_loss(self, *_: Any) -> None:
        self._connected.clear()
        self.report(self.problem or f"cannot reach {self._place}")


def _port(url: Url) -> int:
    return 8883 if url.scheme == "mqtts" else 1883
