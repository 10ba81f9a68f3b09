"""Which cameras to use and how to set them: a TOML profile, or BACKEND[:SERIAL,SERIAL]."""

import os
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from stereoface.errors import StereofaceError
from stereoface.files import read_text
from stereoface.geometry.rig import Rig
from stereoface.simulation.rigs import paper_rig

_Side = Annotated[int, Field(ge=1, le=16384)]
Trigger = Literal["software", "hardware", "free"]
BackendName = Literal[
    "simulated", "replay", "pylon", "pylon-emulator", "aravis", "gentl", "dc1394", "uvc"
]


class _Checked(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Geometry(_Checked):
    """How the rig is meant to be built. Measurements use its calibration, never this."""

    lens_mm: PositiveFloat = 25.0
    pixel_um: PositiveFloat = 6.45
    distance_mm: PositiveFloat = 1000.0
    angle_deg: PositiveFloat = 45.0
    on_sides: bool = False

    def quarter_turns(self, rig: Rig) -> int:
        """How a face is turned in the images, given that the first camera is the upper one."""
        return (3 if rig.second.centre_mm[0] > 0 else 1) if self.on_sides else 0


class Profile(_Checked):
    """Both cameras get the same settings. One left at None stays as the camera has it."""

    version: Literal[1] = 1
    backend: BackendName
    serials: tuple[str, str] | None = None  # the first camera's, then the second's
    source: str | None = None  # a replay's or the emulator's pairs, a .cti, or a simulated scene
    loop: bool = False  # a replay starts again at its end
    exposure_ms: PositiveFloat | None = None
    gain_db: float | None = None
    gain_raw: NonNegativeInt | None = None  # for cameras that know no decibels
    region: tuple[NonNegativeInt, NonNegativeInt, _Side, _Side] | None = None  # x, y, size
    frame_rate: float = Field(default=30.0, ge=0.5, le=1000)
    pixel_format: str | None = None  # Mono8 where the camera has it
    trigger: Trigger | None = None  # software where the camera can, else free
    trigger_line: NonNegativeInt | None = None  # GenICam's Line1, or IIDC's source 0
    max_skew_ms: PositiveFloat | None = None  # 10 when triggered, half a frame in free run
    timeout_s: PositiveFloat = 1.0  # silence for this long restarts the cameras
    shared_link: bool = True  # both cameras are on one network port, or one FireWire bus
    packet_bytes: PositiveInt | None = None
    packet_delay_us: NonNegativeFloat | None = None  # on a shared link, one packet's length
    shutter_step_us: PositiveFloat = 20.0  # for IIDC cameras that know no seconds
    geometry: Geometry = Geometry()

    def changed(self, **settings: Any) -> Self:
        """With each of `settings` that is not None."""
        given = {name: value for name, value in settings.items() if value is not None}
        return self.checked({**self.model_dump(), **given}, "camera settings", "bad_option")

    @classmethod
    def checked(cls, fields: dict[str, Any], name: str, code: str) -> Self:
        try:
            profile = cls.model_validate(fields)
        except ValidationError as error:
            causes = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise StereofaceError(code, f"{name}: {'; '.join(causes)}") from error
        if profile.serials and len(set(profile.serials) - {""}) < 2:
            raise StereofaceError(code, f"{name}: two different serial numbers are needed")
        return profile

    def nominal_rig(self) -> Rig:
        """The rig as drawn, to simulate and to plan with."""
        plan = self.geometry
        rig = paper_rig(plan.angle_deg, plan.distance_mm, on_sides=plan.on_sides)
        width, height = self.region[2:] if self.region else rig.image_size_px
        focal_px = plan.lens_mm / (plan.pixel_um / 1000)
        matrix = np.array(
            [[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1]]
        )
        first, second = (replace(camera, matrix=matrix) for camera in rig.cameras)
        return Rig(first, second, (width, height))


def read_profile(path: Path) -> Profile:
    try:
        fields = tomllib.loads(read_text(path, "bad_profile"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise StereofaceError("bad_profile", f"{path}: {error}") from error
    profile = Profile.checked(fields, str(path), "bad_profile")
    if profile.source and profile.backend != "simulated":
        return profile.changed(source=str(path.parent / Path(profile.source).expanduser()))
    return profile


def parse_camera(spec: str) -> Profile:
    """BACKEND or PROFILE.toml, then perhaps `:SERIAL,SERIAL` or `:SOURCE`."""
    drive, spec_on_drive = os.path.splitdrive(spec)
    name, _, rest = spec_on_drive.partition(":")
    if name.lower().endswith(".toml"):
        profile = read_profile(Path(drive + name))
    else:
        profile = Profile.checked({"backend": name.strip().lower()}, "--camera", "bad_option")
    if not rest:
        return profile
    takes_source = profile.backend in ("simulated", "replay", "pylon-emulator", "gentl")
    if takes_source and ("," not in rest or "/" in rest or profile.backend == "replay"):
        return profile.changed(source=os.path.expanduser(rest))  # noqa: PTH111 - Path's may raise
    serials = [serial.strip() for serial in rest.split(",")]
    if len(serials) != 2:
        raise StereofaceError("bad_option", f"--camera {spec}: give two serials, FIRST,SECOND")
    return profile.changed(serials=serials)
