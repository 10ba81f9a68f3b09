"""The door's settings. They lie in the encrypted database, secrets and all."""

import json
import ssl
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from stereoface.errors import StereofaceError
from stereoface.site.log import DEFAULT_RETENTION_DAYS
from stereoface.site.names import is_text
from stereoface.site.store import Site

OUTPUTS = ("mqtt", "osdp", "relay")
SECRETS = ("mqtt.password", "osdp.key")
# The bits of the facility code and of the card's number.
CARD_FORMATS = {
    "wiegand26": (8, 16),
    "wiegand34": (16, 16),
    "wiegand37": (16, 19),
    "raw32": (0, 32),
}

_SETTING = "door"
_OSDP_DEFAULT_KEY = bytes(range(0x30, 0x40))


def _one_line(text: str) -> str:
    if not is_text(text) or not text.strip():
        raise ValueError("should be one line of text")
    return text.strip()


_Line = Annotated[str, AfterValidator(_one_line)]
_Baud = Annotated[int, Field(ge=1200, le=256_000)]


class _Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class MqttSettings(_Checked):
    host: _Line
    port: int = Field(default=8883, ge=1, le=65535)
    user: _Line
    password: SecretStr = Field(min_length=1, max_length=1000)
    topic: _Line = "stereoface/door/open"
    ca: str | None = None  # PEM text; without it, the system's authorities

    @field_validator("topic")
    @classmethod
    def _one_topic(cls, topic: str) -> str:
        if set(topic) & set("+#") or topic.startswith("$"):
            raise ValueError("should hold no + or #, nor begin with $")
        return topic

    @field_validator("ca")
    @classmethod
    def _certificates(cls, ca: str | None) -> str | None:
        try:
            if ca is not None:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=ca)
        except (ssl.SSLError, TypeError, ValueError):
            raise ValueError("should be a certificate in PEM form") from None
        return ca


class OsdpSettings(_Checked):
    port: _Line
    baud: _Baud = 9600
    address: int = Field(default=0, ge=0, le=126)
    key: SecretStr  # the secure channel's base key
    card_format: Literal["wiegand26", "wiegand34", "wiegand37", "raw32"] = "wiegand26"
    facility: int = Field(default=0, ge=0)
    operator_card: int | None = Field(default=None, ge=1)  # for tests and openings by hand

    @field_validator("key")
    @classmethod
    def _own_key(cls, key: SecretStr) -> SecretStr:
        try:
            raw = bytes.fromhex(key.get_secret_value())
        except ValueError:
            raw = b""
        if len(raw) != 16 or raw == _OSDP_DEFAULT_KEY or len(set(raw)) == 1:
            raise ValueError("should be 32 random hexadecimal digits, and not OSDP's default key")
        return key

    @model_validator(mode="after")
    def _numbers_fit(self) -> "OsdpSettings":
        facility_bits, number_bits = CARD_FORMATS[self.card_format]
        if self.facility >> facility_bits or (self.operator_card or 0) >> number_bits:
            raise ValueError(f"the facility or the operator's card exceeds {self.card_format}")
        return self


class RelaySettings(_Checked):
    port: _Line
    baud: _Baud = 9600
    parity: Literal["N", "E", "O"] = "N"
    address: int = Field(default=1, ge=1, le=247)
    channel: int = Field(default=1, ge=1, le=32)  # as printed on the module
    pulse_s: float = Field(default=3.0, ge=0.1, le=30)


class DoorSettings(_Checked):
    version: Literal[1] = 1
    camera: dict[str, Any] | None = None  # a capture profile's fields
    shadow: bool = False  # decide and log, but open nothing
    stranger_rate: float = Field(default=1e-4, ge=1e-9, le=1e-2)  # admitted, at most, per attempt
    retention_days: int = Field(default=DEFAULT_RETENTION_DAYS, ge=1, le=36500)
    mqtt: MqttSettings | None = None
    osdp: OsdpSettings | None = None
    relay: RelaySettings | None = None

    def shown(self) -> dict[str, Any]:
        """By dotted name, with no secret."""
        hidden = (*SECRETS, "mqtt.ca")
        return {
            name: "(set)" if name in hidden and value else value
            for name, value in _flat(self.model_dump(exclude={"version"}))
        }


def door_settings(site: Site) -> DoorSettings:
    return _checked(json.loads(site.setting(_SETTING) or "{}"), "bad_site")


def change_door_settings(site: Site, changes: Mapping[str, Any]) -> DoorSettings:
    """All or none of {"relay.port": ..., "mqtt": None}. None brings back the default."""
    with site.transaction():
        before = door_settings(site)
        fields = before.model_dump()
        for name, value in changes.items():
            group, _, field = name.rpartition(".")
            if group and group not in (*OUTPUTS, "camera"):
                raise StereofaceError("bad_option", f"{name}: no such setting")
            holder = fields
            if group:
                holder = fields[group] = dict(fields.get(group) or {})
            if value is not None:
                holder[field] = value
            elif holder.pop(field, ...) is ...:
                raise StereofaceError("bad_option", f"{name}: no such setting")
        after = _checked(fields, "bad_option")
        old, new = (dict(_flat(each.model_dump())) for each in (before, after))
        shown = after.shown()
        changed = {name: shown.get(name) for name in old | new if old.get(name) != new.get(name)}
        if changed:
            text = json.dumps(after.model_dump(), default=SecretStr.get_secret_value)
            site.set_setting(_SETTING, text, changed=changed)
    return after


def _checked(fields: dict[str, Any], code: str) -> DoorSettings:
    try:
        return DoorSettings.model_validate(fields)
    except ValidationError as error:
        plain = {"extra_forbidden": "no such setting", "missing": "is needed too"}
        causes = (
            f"{'.'.join(map(str, e['loc']))}: "
            + plain.get(e["type"], e["msg"].removeprefix("Value error, "))
            for e in error.errors()
        )
        raise StereofaceError(code, "; ".join(causes)) from None  # the cause holds the secrets


def _flat(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{field}", each) for field, each in value.items())
        else:
            yield name, value
