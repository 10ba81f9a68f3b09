"""The door's state and its log, in the console's words."""

from datetime import datetime

from stereoface.access.door import Opening
from stereoface.access.office import Entry
from stereoface.access.post import Report
from stereoface.geometry.rig import Rig
from stereoface.gui.presenters.headline import Headline
from stereoface.gui.presenters.jobs import sentence
from stereoface.gui.theme import MARKS

OUTPUT_NAMES = {"relay": "Relay", "osdp": "OSDP", "mqtt": "MQTT"}
DOOR_KINDS = "grant", "deny", "retry", "manual_opening"
ALARM_KINDS = "alarm", "alarm_cleared", "output_failed", "backup_failed"
KIND_GROUPS = {
    "Everything": (),
    "At the door": DOOR_KINDS,
    "Granted": ("grant",),
    "Refused": ("deny", "retry"),
    "Opened by hand": ("manual_opening",),
    "Alarms": ALARM_KINDS,
    "People": (
        *("enrolled", "captures_replaced", "look_alike_enrolled", "consent_recorded", "renamed"),
        *("suspended", "resumed", "expiry_changed", "card_changed", "exported", "erased"),
    ),
    "Settings": ("setting_changed", "rig_changed", "output_test"),
    "Passwords": ("password_set", "password_reset", "password_accepted", "password_wrong"),
}
OUT_OF_ORDER = Headline("bad", "Out of order", "Use your key or badge")
STALLED = Headline("warn", "The door is held up", "It admits nobody until it is free again.")

_KINDS = {
    "grant": ("good", "Granted"),
    "deny": ("bad", "Denied"),
    "retry": ("warn", "Not decided"),
    "manual_opening": ("good", "Opened by hand"),
    "enrolled": ("quiet", "Capture enrolled"),
    "alarm": ("warn", "Alarm"),
    "output_failed": ("warn", "Output failed"),
    "backup_failed": ("warn", "Backup failed"),
    "password_wrong": ("warn", "Wrong password"),
}
_REASONS = {
    "match": "",
    "unknown": "not enrolled",
    "flat": "a picture, not a face",
    "unsure": "evidence too weak",
    "ambiguous": "more than one match",
}
_SHADOW = "the door is in shadow mode, or its cameras are not real"
_NOT_DECIDING = "The door admits nobody while someone is being enrolled."


def operator_headline(report: Report, is_simulated: bool) -> Headline:
    state, verdict = report.state, report.state.verdict
    if state.phase == "fault":
        alarm = "camera" if "camera" in state.alarms else "site"
        detail = f"The door stays shut. {sentence(state.alarms[alarm])}"
        return Headline("bad", f"{alarm.capitalize()} fault", detail)
    if "slow" in state.alarms:
        return Headline("bad", "The door admits nobody", sentence(state.alarms["slow"]))
    if state.phase == "granted" and verdict:
        if "output" in state.alarms:
            return Headline("warn", f"Granted: {verdict.name}", "An output failed: see Health.")
        return Headline("good", f"Granted: {verdict.name}", sentence(verdict.reason))
    if state.phase == "denied" and verdict:
        return Headline("bad", "Denied", sentence(verdict.reason))
    if state.phase == "waiting":
        return Headline("warn", state.hint, "There have been several failed attempts.")
    if state.phase == "watching":
        return Headline("warn", state.hint, "Someone is at the door, and is being told this.")
    if state.phase == "paused":
        return Headline("quiet", "Paused", _NOT_DECIDING)
    invitation = " Send someone with the buttons at the foot." if is_simulated else ""
    return Headline("quiet", "Ready", f"Nobody is at the door.{invitation}")


def visitor_headline(report: Report) -> Headline:
    """It names nobody, since whoever waits behind can read it too."""
    state = report.state
    if report.enrolment:
        return Headline("quiet", report.enrolment[1].hint)
    if "slow" in state.alarms:
        return OUT_OF_ORDER
    if state.phase == "granted" and "output" in state.alarms:
        return Headline("warn", "Welcome", "If the door stays shut, use your key or badge")
    return {
        "fault": OUT_OF_ORDER,
        "granted": Headline("good", "Welcome"),
        "denied": Headline("bad", state.hint, "Use your key or badge, or ask for help"),
        "waiting": Headline("warn", state.hint),
        "watching": Headline("warn", state.hint),
        "paused": Headline("quiet", "Please wait"),
    }.get(state.phase, Headline("quiet", "Look at the cameras"))


def health(report: Report, rate: float | None, rig: Rig | None) -> list[tuple[str, str]]:
    """A tone and a line each for the cameras, the calibration and the outputs."""
    alarms, pair = report.state.alarms, report.state.pair
    if trouble := alarms.get("camera") or report.source.health.advice:
        cameras = "bad" if "camera" in alarms else "warn", f"Cameras: {trouble}"
    elif rate is None or pair is None:
        cameras = "good", "Cameras: running"
    else:
        cameras = "good", f"Cameras: {rate:.0f} pairs a second, {abs(pair.skew_ms):.0f} ms apart"
    if "drift" in alarms:
        calibration = "bad", f"Calibration: {alarms['drift']}"
    else:
        made = f" of {rig.provenance.date[:10]}" if rig and rig.provenance else ""
        calibration = "good", f"Calibration{made}: no drift seen"
    if "output" in alarms:
        outputs = "bad", f"Lock: {alarms['output']}"
    elif report.shadow:
        cause = (
            "in shadow mode" if report.source.backend.is_live else "by cameras that are not real"
        )
        outputs = "warn", f"Lock: not driven {cause}"
    elif report.outputs:
        outputs = "good", f"Lock: driven by {_listed(report.outputs)}"
    else:
        outputs = "warn", "Lock: no output is set up; see Settings"
    return [cameras, calibration, outputs]


def opening_words(opening: Opening) -> tuple[str, str]:
    if opening.faults:
        causes = "; ".join(f"{OUTPUT_NAMES[n]}: {cause}" for n, cause in opening.faults.items())
        sent = f" {_listed(opening.sent)} confirmed it." if opening.sent else ""
        return "bad", f"The door may not have opened. {sentence(causes)}{sent}"
    if opening.sent:
        return "good", f"Opened and logged. {_listed(opening.sent)} confirmed it."
    cause = _SHADOW if opening.event.details["shadow"] else "no output is set up"
    return "warn", f"Logged, but no lock was driven: {cause}."


def log_cells(entry: Entry) -> list[str]:
    """When, what, who and why."""
    event, name = entry
    tone, what = _KINDS.get(event.kind, ("quiet", event.kind.replace("_", " ").capitalize()))
    details = event.details
    told = [
        _REASONS.get(word, word.replace("_", " "))
        for key in ("reason", "alarm", "camera")
        if isinstance(word := details.get(key), str)
    ]
    told += [
        details.get("note", ""),
        *details.get("changed", ()),
        *details.get("faults", {}).values(),
    ]
    who = name or ("(erased)" if event.person_id else "")
    when = f"{event.time.astimezone():%Y-%m-%d  %H:%M:%S}"
    return [when, f"{MARKS[tone]}  {what}", who, ", ".join(filter(None, told))]


def recent_cells(entry: Entry) -> list[str]:
    _, what, who, why = log_cells(entry)
    time = entry[0].time.astimezone()
    when = f"{time:%H:%M:%S}" if time.date() == datetime.now().date() else f"{time:%d %b %H:%M}"
    return [when, what, ", ".join(filter(None, (who, why)))]


def _listed(outputs: tuple[str, ...]) -> str:
    return " and ".join(OUTPUT_NAMES[name] for name in outputs)
