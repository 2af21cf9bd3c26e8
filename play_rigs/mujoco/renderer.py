"""Draws a MuJoCo scene as a calibrated pinhole camera would see it."""

import importlib
import os

import mujoco
import numpy as np

from play_core.errors import PlayError
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array
from play_rigs.mujoco.model import BACKDROP, COARSE_ROBOT, FINE_ROBOT, SCENERY

_SHADOW_MAP_PX = 1024


class Renderer:
    """Owns a GL context, and so must be used from the thread that made it."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._near_m, self._far_m = (
            model.vis.map.znear * model.stat.extent,
            model.vis.map.zfar * model.stat.extent,
        )
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom)
        self._options = mujoco.MjvOption()
        self._scene.flags[:] = False
        self._scene.flags[mujoco.mjtRndFlag.mjRND_CULL_FACE] = True
        # Multisampling would move depth samples off the pixels' centres, and triple the cost of colour.
        model.vis.quality.offsamples, model.vis.quality.shadowsize = 0, _SHADOW_MAP_PX
        backend = os.environ.get("MUJOCO_GL") or "egl"
        try:
            # `mujoco.GLContext` is fixed by whoever imported MuJoCo first, which may have been the IK.
            self._gl = importlib.import_module(f"mujoco.{backend}").GLContext(1, 1)
            self._gl.make_current()
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except Exception as error:  # Each layer from PyOpenGL to the driver has its own way to fail.
            raise PlayError(
                f"cannot render with MUJOCO_GL={backend} ({' '.join(str(error).split())}); install "
                "Mesa's EGL (libegl1 and libgl1-mesa-dri on Debian), or set MUJOCO_GL to egl, osmesa or glfw"
            ) from error
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        self._sample_one_mipmap()

    def _sample_one_mipmap(self) -> None:
        """MuJoCo blends two texture levels for each pixel, which takes a quarter of Mesa's time."""
        # Imported only once MuJoCo has told it which platform to use.
        gl = importlib.import_module("OpenGL.GL")
        for texture in self._context.texture[: self._model.ntex]:
            gl.glBindTexture(gl.GL_TEXTURE_2D, int(texture))
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR_MIPMAP_NEAREST)

    def update(self, data: mujoco.MjData, fine: bool) -> None:
        """Take the poses to draw. Fine pictures have shadows and a more detailed robot."""
        self._gl.make_current()
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = fine
        self._options.geomgroup[:] = False
        self._options.geomgroup[[BACKDROP, SCENERY, FINE_ROBOT if fine else COARSE_ROBOT]] = True
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, data, self._options, None, mujoco.MjvCamera(), everything, self._scene
        )
        if fine:
            for geom in self._scene.geoms[: self._scene.ngeom]:
                if self._model.geom_group[geom.objid] == BACKDROP:
                    # Decor casts no shadow. Faces this large would speckle themselves with their own.
                    geom.category = mujoco.mjtCatBit.mjCAT_DECOR

    def colour(self, camera: Camera) -> Array:
        rgb = np.empty((camera.height, camera.width, 3), np.uint8)
        mujoco.mjr_readPixels(rgb, None, self._draw(camera), self._context)
        return np.ascontiguousarray(rgb[::-1])

    def colour_and_depth_m(self, camera: Camera) -> tuple[Array, Array]:
        rgb = np.empty((camera.height, camera.width, 3), np.uint8)
        nearness = np.empty((camera.height, camera.width), np.float32)
        mujoco.mjr_readPixels(rgb, nearness, self._draw(camera), self._context)
        depth_m = self._near_m * self._far_m / (self._near_m + nearness[::-1] * (self._far_m - self._near_m))
        return np.ascontiguousarray(rgb[::-1]), depth_m

    def _draw(self, camera: Camera) -> mujoco.MjrRect:
        (fx, _, cx), (_, fy, cy), _ = camera.matrix
        for eye in self._scene.camera:
            eye.pos = camera.position_m
            eye.forward, eye.up = camera.base_from_camera[:3, 2], -camera.base_from_camera[:3, 1]
            # The frustum runs along the picture's outer edges, half a pixel beyond the outermost centres.
            eye.frustum_near, eye.frustum_far = self._near_m, self._far_m
            eye.frustum_top = self._near_m * (cy + 0.5) / fy
            eye.frustum_bottom = self._near_m * (cy + 0.5 - camera.height) / fy
            eye.frustum_center = self._near_m * ((camera.width - 1) / 2 - cx) / fx
            eye.frustum_width = self._near_m * camera.width / 2 / fx
        if (self._context.offWidth, self._context.offHeight) != (camera.width, camera.height):
            # Mesa clears a whole buffer much faster than part of one.
            mujoco.mjr_resizeOffscreen(camera.width, camera.height, self._context)
        viewport = mujoco.MjrRect(0, 0, camera.width, camera.height)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        mujoco.mjr_render(viewport, self._scene, self._context)
        return viewport

    def close(self) -> None:
        self._gl.make_current()
        self._context.free()
        self._gl.free()
