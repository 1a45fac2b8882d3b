"""Zones drawn on the page, kept in the database. Of the page and the configuration, the one
edited last wins."""

import json

from maskwatch.station.camera import Camera
from maskwatch.station.store import Store
from maskwatch.station.zones import Zones


def save_zones(store: Store, camera: Camera, zones: Zones) -> None:
    saved = {"drawn": zones.model_dump(), "configured": _configured(camera)}
    store.save_setting(_key(camera), json.dumps(saved))
    camera.checkpoint.zones = zones


def restore_zones(store: Store, camera: Camera) -> None:
    saved = json.loads(store.setting(_key(camera)) or "{}")
    if saved.get("configured") == _configured(camera):
        camera.checkpoint.zones = Zones.model_validate(saved["drawn"])


def _key(camera: Camera) -> str:
    return f"zones of {camera.name}"


def _configured(camera: Camera) -> object:
    return camera.settings.model_dump(mode="json", include=set(Zones.model_fields))
