"""Running a program for each event: a relay, a light."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence

from maskwatch.errors import SettingsError, cause
from maskwatch.station.events import Event
from maskwatch.station.outlets.outlet import DeliveryError, Outlet
from maskwatch.station.settings import CommandSettings

TIMEOUT = 10.0


class CommandOutlet(Outlet):
    """The event is JSON on standard input and MASKWATCH_* variables; never part of the command."""

    capacity = 100
    shelf_life = 30.0

    def __init__(self, name: str, settings: CommandSettings, station: str) -> None:
        super().__init__(name, settings.events)
        if shutil.which(settings.run[0]) is None:
            raise SettingsError(
                f"{name}.run: its first item is not a program that can be run; "
                "give each argument as an item of its own, since no shell is used"
            )
        self._command = settings.run
        self._station = station

    def deliver(self, event: Event) -> None:
        data = event.to_dict() | {"station": self._station}
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("MASKWATCH_")}
        variables = {
            f"MASKWATCH_{key.upper()}": value if isinstance(value, str) else json.dumps(value)
            for key, value in data.items()
        }
        run(self._command, json.dumps(data).encode() + b"\n", inherited | variables, tries=3)


def run(
    command: Sequence[str], data: bytes, environment: Mapping[str, str] | None, tries: int
) -> None:
    try:
        subprocess.run(
            command,
            input=data,
            env=environment,
            stdout=subprocess.DEVNULL,  # ours carries results
            stderr=subprocess.DEVNULL,
            timeout=TIMEOUT,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise DeliveryError(f"{command[0]} was stopped after {TIMEOUT:g} s", tries=1) from None
    except subprocess.CalledProcessError as error:
        raise DeliveryError(f"{command[0]} ended with status {error.returncode}", tries) from None
    except OSError as error:
        raise DeliveryError(f"{command[0]}: {cause(error)}", tries) from None
