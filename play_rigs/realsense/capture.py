"""A camera's own process: `python -m play_rigs.realsense.capture SOCKET PARENT_PID SETTINGS_JSON`.

librealsense can hang for good, as on closing a camera whose cable was pulled. A process can be killed.
"""

import os
import select
import socket
import sys
import time
from contextlib import suppress
from typing import Any

from play_core.errors import BadInput, PlayError
from play_core.extras import install_command
from play_core.orphans import end_with_parent
from play_rigs.hardware.camera_settings import CameraSettings
from play_rigs.realsense.clock import DeviceClock
from play_rigs.realsense.wire import GRID_STEP, send

_POLL_MS = 100
_ATTEMPTS = 10
# Without this, a user's own settings file may have the library search the network.
_USB_ONLY = '{"dds": false}'
_ENCODINGS = {"y8": "mono8", "y16": "mono16", "z16": "16UC1"}


def main(descriptor: str, parent: str, settings: str) -> None:
    end_with_parent()
    if os.getppid() != int(parent):
        return
    with socket.socket(fileno=int(descriptor)) as link, suppress(ConnectionError):
        try:
            rs = _library()
            capture(rs, rs.context(_USB_ONLY), CameraSettings.model_validate_json(settings), link)
        except PlayError as error:
            send(link, {"error": str(error), "is_bad_input": isinstance(error, BadInput)})
        except RuntimeError as error:
            fix = "close other programs that use it, or plug it in again"
            send(link, {"error": f"{' '.join(str(error).split())}; {fix}", "is_bad_input": False})


def _library() -> Any:
    try:
        import pyrealsense2
    except ModuleNotFoundError:
        raise BadInput(f"pyrealsense2 is missing; run {install_command('realsense')}") from None
    except ImportError as error:
        raise BadInput(f"pyrealsense2 does not load ({error}); run `apt install libusb-1.0-0`") from None
    return pyrealsense2


def capture(rs: Any, context: Any, settings: CameraSettings, link: socket.socket) -> None:
    """Send the camera's description, and then its frames until the other end closes."""
    device = _find(rs, context, settings)
    pipeline = rs.pipeline(context)
    profile = pipeline.start(_configure(rs, settings, device, pipeline))
    try:
        send(link, _describe(rs, profile, settings))
        _stream(rs, settings, pipeline, profile, link)
    finally:
        pipeline.stop()


def _find(rs: Any, context: Any, settings: CameraSettings) -> Any:
    devices = (
        [_recorded(context, settings)] if settings.recording else _plugged_in(rs, context, settings.serial)
    )
    found = {_info(device, rs.camera_info.serial_number): device for device in devices}
    listed = ", ".join(f"{serial} ({_info(device, rs.camera_info.name)})" for serial, device in found.items())
    if not found:
        raise BadInput("no RealSense is plugged in; check its cable, and librealsense's udev rules")
    if settings.serial is None and len(found) > 1:
        raise BadInput(f"serial: is missing, and there are several; add one of: {listed}")
    if settings.serial is not None and settings.serial not in found:
        raise BadInput(
            f"serial: there is no RealSense {settings.serial}; plug it in, or use one of: {listed}"
        )
    return found[settings.serial or next(iter(found))]


def _recorded(context: Any, settings: CameraSettings) -> Any:
    try:
        return context.load_device(str(settings.recording))
    except RuntimeError:
        raise BadInput(
            f"{settings.recording}: is no RealSense recording; make one with `rs-record`"
        ) from None


def _plugged_in(rs: Any, context: Any, serial: str | None) -> list[Any]:
    """A camera may not open while another process holds it, or is looking at it just as this one is."""
    for _ in range(_ATTEMPTS):
        listed, devices = context.query_devices(), []
        for index in range(len(listed)):
            with suppress(RuntimeError):
                devices.append(listed[index])
        serials = [_info(device, rs.camera_info.serial_number) for device in devices]
        if len(devices) == len(listed) or serial in serials:
            return devices
        time.sleep(0.3)
    raise RuntimeError(f"a RealSense does not open; the ones that do are: {', '.join(serials) or 'none'}")


def _configure(rs: Any, settings: CameraSettings, device: Any, pipeline: Any) -> Any:
    """A recording plays as it was made. Depth has the size of colour if it can, and else its usual one."""
    size = (settings.width, settings.height)
    depth_sizes = [(settings.depth_width, settings.depth_height)] if settings.depth_width else [size, (0, 0)]
    for depth_size in depth_sizes:
        config = rs.config()
        if settings.recording:
            config.enable_device_from_file(str(settings.recording))
            config.enable_stream(rs.stream.color)
            if settings.depth:
                config.enable_stream(rs.stream.depth)
        else:
            config.enable_device(_info(device, rs.camera_info.serial_number))
            config.enable_stream(rs.stream.color, *size, rs.format.rgb8, settings.rate_hz)
            if settings.depth:
                config.enable_stream(rs.stream.depth, *depth_size, rs.format.z16, settings.rate_hz)
        if config.can_resolve(pipeline):
            return config
    offers = "; ".join(
        f"{kind.name} has {_modes(device, kind)}" for kind in (rs.stream.color, rs.stream.depth)
    )
    if settings.recording:
        raise BadInput(f"{settings.recording}: lacks a stream ({offers}); record both, or set `depth: false`")
    slow = _info(device, rs.camera_info.usb_type_descriptor).startswith("2")
    raise BadInput(
        f"it cannot give {size[0]}×{size[1]} at {settings.rate_hz} Hz with that depth; "
        f"{'plug it into USB 3, or ' * slow}change its sizes or rate_hz: {offers}"
    )


def _profiles(device: Any, kind: Any) -> list[Any]:
    profiles = (profile for sensor in device.sensors for profile in sensor.get_stream_profiles())
    return [profile.as_video_stream_profile() for profile in profiles if profile.stream_type() == kind]


def _modes(device: Any, kind: Any) -> str:
    rates: dict[tuple[int, int], set[int]] = {}
    for profile in _profiles(device, kind):
        rates.setdefault((profile.width(), profile.height()), set()).add(profile.fps())
    modes = (f"{w}×{h} at {'/'.join(map(str, sorted(rates[w, h])))}" for w, h in sorted(rates))
    return ", ".join(modes) or "nothing"


def _info(device: Any, field: Any) -> str:
    return str(device.get_info(field)) if device.supports(field) else ""


def _describe(rs: Any, profile: Any, settings: CameraSettings) -> dict[str, Any]:
    color, device = profile.get_stream(rs.stream.color), profile.get_device()
    description: dict[str, Any] = {"color": _optics(rs, color)}
    depths = _profiles(device, rs.stream.depth)
    if settings.depth:
        depths = [profile.get_stream(rs.stream.depth)]
        description["depth"] = _optics(rs, depths[0])
        description["depth_unit_m"] = device.first_depth_sensor().get_depth_scale()
    if depths:
        extrinsics = depths[0].get_extrinsics_to(color)
        description["color_from_depth"] = {
            "columns": extrinsics.rotation,
            "position_m": extrinsics.translation,
        }
    return {"description": description}


def _optics(rs: Any, stream: Any) -> dict[str, Any]:
    """The library itself says what its distortion models mean, at a grid of pixels."""
    lens = stream.as_video_stream_profile().get_intrinsics()
    grid = [
        [
            rs.rs2_project_point_to_pixel(lens, [(x - lens.ppx) / lens.fx, (y - lens.ppy) / lens.fy, 1.0])
            for x in range(0, lens.width + GRID_STEP, GRID_STEP)
        ]
        for y in range(0, lens.height + GRID_STEP, GRID_STEP)
    ]
    return {
        "width": lens.width,
        "height": lens.height,
        "matrix": [[lens.fx, 0, lens.ppx], [0, lens.fy, lens.ppy], [0, 0, 1]],
        "model": lens.model.name,
        "coefficients": lens.coeffs,
        "grid": grid,
    }


def _stream(rs: Any, settings: CameraSettings, pipeline: Any, profile: Any, link: socket.socket) -> None:
    """Send each frame once, by itself: a frameset may pair a new frame with the other stream's last one."""
    period_s = 1 / profile.get_stream(rs.stream.color).fps()
    clocks: dict[Any, DeviceClock] = {}
    latest: dict[str, tuple[int, float]] = {}
    warmed = 0
    # The parent sends nothing, so the socket is readable only once it has closed.
    while not select.select([link], [], [], 0)[0]:
        came, frameset = pipeline.try_wait_for_frames(_POLL_MS)
        arrival_s = time.time()
        for frame in map(rs.video_frame, frameset) if came else ():
            stream, identity = frame.profile.stream_type().name, (frame.frame_number, frame.timestamp)
            if latest.get(stream) == identity:
                continue
            latest[stream] = identity
            stamp_s, domain = frame.timestamp / 1000, frame.frame_timestamp_domain
            if settings.recording or domain != rs.timestamp_domain.global_time:
                # Exposing a frame and sending it take about one period.
                stamp_s = clocks.setdefault(domain, DeviceClock(period_s)).stamp_s(stream, stamp_s, arrival_s)
            warmed += stream == "color"
            if warmed > settings.warm_up_frames:
                encoding = frame.profile.format().name
                layout = [
                    _ENCODINGS.get(encoding, encoding),
                    frame.width,
                    frame.height,
                    frame.stride_in_bytes,
                ]
                pixels = memoryview(frame.get_data()).cast("B")
                send(link, {"stream": stream, "stamp_s": stamp_s, "layout": layout}, pixels)


if __name__ == "__main__":
    main(*sys.argv[1:])
