"""Everything that a station can be told. docs/station-configuration.md describes each key."""

import socket
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from maskwatch.media.live import is_live
from maskwatch.media.live_address import SCHEMES, Url
from maskwatch.station.zones import Zones

CONFIG_VERSION = 1
BROWSER = "browser"
"""The source that stands for the camera of whichever browser has the page open."""

Direction = Literal["toward", "away", "left", "right", "up", "down"]
EventKind = Literal["reminder", "passage"]


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("holds a control character")
    try:
        return Path((info.context or {}).get("folder", ""), path.expanduser())
    except RuntimeError:
        raise ValueError("names a home folder that does not exist") from None


def _source(source: SecretStr, info: ValidationInfo) -> SecretStr:
    text = source.get_secret_value()
    if "://" in text:
        Url.parse(text, SCHEMES)
    elif "@" in text and ":" in text.partition("@")[0][2:]:
        raise ValueError("looks like a camera's address without its rtsp:// or http://")
    elif text != BROWSER and not is_live(text):
        return SecretStr(str(_beside_config(Path(text), info)))
    return source


def _url(*schemes: str) -> AfterValidator:
    def check(url: SecretStr) -> SecretStr:
        Url.parse(url.get_secret_value(), schemes)
        return url

    return AfterValidator(check)


def _token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value()
    if len(text) < 16 or not all(c.isascii() and (c.isalnum() or c in "-_.~=") for c in text):
        raise ValueError("must be 16 or more letters, digits, or any of - _ . ~ =")
    return token


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _header_value(value: SecretStr) -> SecretStr:
    if not (value.get_secret_value().isascii() and value.get_secret_value().isprintable()):
        raise ValueError("must be printable ASCII")
    return value


FilePath = Annotated[Path, AfterValidator(_beside_config)]
Name = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(_number_as_text)]
Words = Annotated[str, Field(max_length=300)]
Token = Annotated[SecretStr, AfterValidator(_token)]
Whole = Annotated[int, Field(strict=True)]
Share = Annotated[float, Field(strict=True, gt=0, lt=1)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class DetectorSettings(_Table):
    model: str = "small"
    imgsz: Whole | None = Field(default=None, ge=32, le=4096)
    conf: Share | None = None
    iou: Share | None = None
    threads: Whole | None = Field(default=None, ge=1, le=256)
    backend: str | None = None


class CameraSettings(Zones):
    source: Annotated[
        SecretStr, Field(min_length=1), BeforeValidator(_number_as_text), AfterValidator(_source)
    ]
    name: Name | None = None
    min_face: Whole = Field(default=36, ge=0, le=10_000)
    direction: Direction | None = None


class Wording(_Table):
    """What the person at the door reads and hears."""

    language: str = Field(default="en", pattern=r"^[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*$")
    reminder: Words = "Please put on a mask"
    incorrect: Words = "Please cover your nose and mouth"
    thanks: Words = "Thank you"
    welcome: Words = "Masks are required here"
    out_of_service: Words = "Out of service"


class SoundSettings(_Table):
    page: Literal["chime", "speech", "off"] = "chime"
    host: Literal["auto", "always", "off"] = "auto"
    file: FilePath | None = None


class CommandSettings(_Table):
    run: tuple[Annotated[str, Field(pattern=r"^[^\x00]*$")], ...] = Field(min_length=1)
    events: tuple[EventKind, ...] = ("reminder",)


class WebhookSettings(_Table):
    url: Annotated[SecretStr, _url("http", "https")]
    headers: dict[
        Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")],
        Annotated[SecretStr, AfterValidator(_header_value)],
    ] = {}
    events: tuple[EventKind, ...] = ("reminder", "passage")


class MqttSettings(_Table):
    url: Annotated[SecretStr, _url("mqtt", "mqtts")]
    topic: str = Field(default="maskwatch", pattern=r"^[^+#\x00]+$", max_length=200)
    ca_file: FilePath | None = None


class StorageSettings(_Table):
    database: FilePath | None = None
    retention_days: Whole | None = Field(default=None, ge=1, le=36_500)
    keep_pictures: bool = False


class WebSettings(_Table):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: Whole = Field(default=8420, ge=0, le=65_535)
    token: Token | None = None
    kiosk_token: Token | None = None
    allowed_hosts: tuple[str, ...] = ()
    tls_certificate: FilePath | None = None
    tls_key: FilePath | None = None
    max_upload_mb: Whole = Field(default=25, ge=1, le=1000)


class Settings(_Table):
    version: Whole = Field(default=CONFIG_VERSION, ge=1)
    name: Name = Field(default_factory=socket.gethostname)
    cameras: tuple[CameraSettings, ...] = Field(default=(), max_length=256)
    detector: DetectorSettings = DetectorSettings()
    words: Wording = Wording()
    sound: SoundSettings = SoundSettings()
    commands: tuple[CommandSettings, ...] = ()
    webhooks: tuple[WebhookSettings, ...] = ()
    mqtt: MqttSettings | None = None
    storage: StorageSettings = StorageSettings()
    web: WebSettings = WebSettings()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [camera.name for camera in self.cameras]
        for index, name in enumerate(names):
            if name is not None and name in names[:index]:
                raise ValueError(f"cameras[{index + 1}].name: another camera has this name")
        return self
