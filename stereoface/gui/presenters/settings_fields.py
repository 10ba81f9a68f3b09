"""The settings that the console offers, and which of them a form has changed."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from stereoface.site.settings import (
    CARD_FORMATS,
    SECRETS,
    DoorSettings,
    MqttSettings,
    OsdpSettings,
    RelaySettings,
)

HIDDEN = (*SECRETS, "mqtt.ca")  # never shown; left blank, they stay as they are
_MODELS: dict[str, Any] = {"relay": RelaySettings, "osdp": OsdpSettings, "mqtt": MqttSettings}


class Field(NamedTuple):
    name: str
    label: str
    hint: str = ""
    options: tuple[str, ...] = ()


OUTPUT_TITLES = {"relay": "Modbus relay", "osdp": "OSDP reader", "mqtt": "MQTT over TLS"}
OUTPUT_FIELDS = {
    "relay": [
        Field("relay.port", "Serial port", "such as /dev/ttyUSB0"),
        Field("relay.baud", "Baud rate"),
        Field("relay.parity", "Parity", options=("N", "E", "O")),
        Field("relay.address", "Address"),
        Field("relay.channel", "Channel"),
        Field("relay.pulse_s", "Open for (s)"),
    ],
    "osdp": [
        Field("osdp.port", "Serial port", "such as /dev/ttyUSB1"),
        Field("osdp.baud", "Baud rate"),
        Field("osdp.address", "Address"),
        Field("osdp.key", "Secure key", "32 hexadecimal digits"),
        Field("osdp.card_format", "Card format", options=tuple(CARD_FORMATS)),
        Field("osdp.facility", "Facility"),
        Field("osdp.operator_card", "Operator's card", "for tests and by hand"),
    ],
    "mqtt": [
        Field("mqtt.host", "Broker", "its host name"),
        Field("mqtt.port", "Port"),
        Field("mqtt.user", "User"),
        Field("mqtt.password", "Password"),
        Field("mqtt.topic", "Topic"),
        Field("mqtt.ca", "Certificate", "a PEM file's path, if any"),
    ],
}


def texts(settings: DoorSettings) -> dict[str, str]:
    """What each output's fields hold: its settings or, for one that is off, the defaults."""
    shown, held = settings.shown(), {}
    for output, fields in OUTPUT_FIELDS.items():
        for name, *_ in fields:
            known = _MODELS[output].model_fields[name.partition(".")[2]]
            value = shown.get(name, None if known.is_required() else known.default)
            held[name] = "" if value is None or name in HIDDEN else str(value)
    return held


def changes(
    settings: DoorSettings,
    general: Mapping[str, Any],
    in_use: Mapping[str, bool],
    typed: Mapping[str, str],
) -> dict[str, Any]:
    """Only what differs from `settings`, so that another program's changes are not undone."""
    changed = {name: value for name, value in general.items() if value != getattr(settings, name)}
    return changed | _output_changes(settings, in_use, typed)


def by_labels(message: str) -> str:
    """A refusal, with the fields named as the form names them."""
    labels = {
        name: f"{OUTPUT_TITLES[output]} ({label})"
        for output, fields in OUTPUT_FIELDS.items()
        for name, label, *_ in fields
    }
    return re.sub(r"\w+\.\w+(?=:)", lambda found: labels.get(found[0], found[0]), message)


def _output_changes(
    settings: DoorSettings, in_use: Mapping[str, bool], typed: Mapping[str, str]
) -> dict[str, Any]:
    changed: dict[str, Any] = {}
    before = texts(settings)
    for output, fields in OUTPUT_FIELDS.items():
        was_on = getattr(settings, output) is not None
        if not in_use[output]:
            changed |= {output: None} if was_on else {}
            continue
        for name, *_ in fields:
            text = typed[name] if name in SECRETS else typed[name].strip()
            if text != before[name] if was_on else text:
                changed[name] = text or None
    return changed
