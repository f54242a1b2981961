"""Mitsuba's view of the city: labels from primary rays, and light from its path tracer."""

import math
from dataclasses import dataclass
from typing import Any

import drjit as dr
import mitsuba as mi
import mitsuba_oidn
import numpy as np
from numpy.typing import NDArray

from coarsely.city.layout import Layout
from coarsely.city.mesh import Label
from coarsely.city.shots import EYE_HEIGHT, FIELD_OF_VIEW, Shot
from coarsely.city.streets import build
from coarsely.core.classes import Mask
from coarsely.core.images import Size

Floats = NDArray[np.float32]

_PATH = {"type": "path", "max_depth": 5}
_SAMPLES_AT_ONCE = 16


@dataclass(frozen=True)
class Hits:
    """What the ray through the centre of each pixel meets."""

    labels: Mask
    surfaces: Mask
    points: Floats


class Renderer:
    def __init__(self, layout: Layout, size: Size, variant: str, threads: int) -> None:
        mi.set_variant(variant)
        mi.set_log_level(mi.LogLevel.Error)
        dr.set_thread_count(threads)
        mesh = build(layout)
        shapes = {name: _shape(name, *mesh.arrays(glossy=name == "glossy")) for name in ("matte", "glossy")}
        del mesh
        film = {"type": "hdrfilm", "height": size[0], "width": size[1], "rfilter": {"type": "box"}}
        camera = {"type": "perspective", "fov": FIELD_OF_VIEW, "near_clip": 0.1, "far_clip": 2e4, "film": film}
        self._scene = mi.load_dict(
            {
                "type": "scene",
                "sky": {"type": "sunsky", "sun_direction": [0, 0.6, 0.8]},
                # One unjittered stratum is the pixel's centre.
                "centres": camera | {"sampler": {"type": "stratified", "sample_count": 1, "jitter": False}},
                "camera": camera | {"sampler": {"type": "multijitter"}},
                **shapes,
            },
            optimize=False,
        )
        self._sensors = {sensor.id(): sensor for sensor in self._scene.sensors()}
        self._sky = mi.traverse(self._scene.environment())
        self._primary = mi.load_dict({"type": "aov", "aovs": "tags:uv,point:position"})
        self._path = mi.load_dict(_PATH)
        self._guides = mi.load_dict({"type": "aov", "aovs": "albedo:albedo,normal:sh_normal"})

    def _aimed(self, name: str, shot: Shot) -> Any:
        eye, angle = [shot.x, shot.y, EYE_HEIGHT], math.radians(shot.heading)
        ahead = [shot.x + 100 * math.cos(angle), shot.y + 100 * math.sin(angle), EYE_HEIGHT]
        settings = mi.traverse(self._sensors[name])
        settings["to_world"] = mi.Transform4f(mi.ScalarTransform4f().look_at(eye, ahead, [0, 0, 1]).matrix)
        settings.update()
        return self._sensors[name]

    def _render(self, integrator: Any, sensor: Any, samples: int, seed: int = 0) -> Floats:
        return np.array(integrator.render(self._scene, sensor, seed, samples))

    def hits(self, shot: Shot) -> Hits:
        found = self._render(self._primary, self._aimed("centres", shot), 1)[..., -5:]
        tags = found[..., :2].round().astype(np.uint8)
        return Hits(np.where(tags[..., 0] == 0, np.uint8(Label.sky), tags[..., 0] - 1), tags[..., 1], found[..., 2:])

    def light(self, shot: Shot, samples: int, denoise: bool, seed: int) -> Floats:
        """Linear radiance."""
        azimuth, elevation = math.radians(shot.sun_azimuth), math.radians(shot.sun_elevation)
        sun = math.cos(azimuth) * math.cos(elevation), math.sin(azimuth) * math.cos(elevation), math.sin(elevation)
        self._sky["sun_direction"], self._sky["turbidity"] = mi.Vector3f(*sun), shot.turbidity
        self._sky.update()
        camera, passes = self._aimed("camera", shot), math.ceil(samples / _SAMPLES_AT_ONCE)
        total = (
            sum(self._render(self._path, camera, math.ceil(samples / passes), seed + n) for n in range(passes)) / passes
        )
        light = np.nan_to_num(total).clip(0).astype(np.float32)
        if not denoise:
            return light
        guides = self._render(self._guides, camera, min(samples, 4), seed)[..., -6:]
        albedo, normal = np.ascontiguousarray(guides[..., :3].clip(0, 1)), np.ascontiguousarray(guides[..., 3:])
        return mitsuba_oidn.denoise(light, albedo, normal, hdr=True, quality=mitsuba_oidn.Quality.Fast)


def _shape(name: str, corners: Floats, looks: Floats) -> Any:
    """Labels and surfaces ride in the texture coordinates, which every back end reports alike. 0 is left for a miss."""
    paint = {"type": "diffuse", "reflectance": {"type": "mesh_attribute", "name": "face_colour"}}
    coat = {"type": "roughconductor", "alpha": 0.1, "distribution": "ggx"}
    material = {"type": "blendbsdf", "weight": 0.08, "paint": paint, "coat": coat} if name == "glossy" else paint
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict({"type": "twosided", "material": material})
    shape = mi.Mesh(name, len(corners), len(looks), properties, has_vertex_texcoords=True)
    buffers = mi.traverse(shape)
    buffers["vertex_positions"] = corners.ravel()
    buffers["faces"] = np.arange(len(corners), dtype=np.uint32)
    buffers["vertex_texcoords"] = (looks[:, 3:] + np.array([1, 0], np.float32)).repeat(3, 0).ravel()
    buffers.update()
    shape.add_attribute("face_colour", 3, looks[:, :3].ravel())
    return shape
