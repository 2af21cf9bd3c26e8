"""Splits a cloud into parts, cutting where two colours meet in a crease.

That is how one object looks where it touches another. A printed label is a change of colour without a
crease, and the inside of a bowl is a crease without a change of colour, so neither is cut.
"""

import heapq
import math
from collections import defaultdict

import numpy as np
from scipy.spatial import cKDTree

from play_core.geometry.points import voxel_labels
from play_core.geometry.poses import Array
from play_core.perception.cloud import LAB_WEIGHTS, VOXEL_M, Cloud, fitted_normals

_TOUCH_M = 2.1 * VOXEL_M
_PATCH_M = 3 * VOXEL_M
_NORMAL_NEIGHBOURS = 24
# Between these, evidence for a cut rises from none to full: in weighted Lab, and in the sine of the crease.
_COLOUR_RAMP = (8.0, 22.0)
_CREASE_RAMP = (0.1, 0.45)
_CUT = 0.3
# A border of fewer pairs of points than this says little, so the two sides' colours decide.
_SHORT_BORDER = 30

Links = dict[int, dict[int, tuple[float, float]]]


def split_into_parts(cloud: Cloud) -> tuple[Array, set[tuple[int, int]]]:
    """Each point's part number, and the pairs of parts that touch."""
    if len(cloud) < _NORMAL_NEIGHBOURS:
        return np.zeros(len(cloud), int), set()
    tree = cKDTree(cloud.points_m)
    patch_of = _patches(cloud)
    patches = cloud.averaged(patch_of)
    pairs = np.sort(patch_of[tree.query_pairs(_TOUCH_M, output_type="ndarray")], axis=1)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    keys, contacts = np.unique(pairs[:, 0] * len(patches) + pairs[:, 1], return_counts=True)
    a, b = np.divmod(keys, len(patches))
    cuts = _cut_evidence(patches, _normals(patches, tree), a, b)
    links: Links = defaultdict(dict)
    for i, j, contact, cut in zip(a.tolist(), b.tolist(), contacts.tolist(), cuts.tolist(), strict=True):
        links[i][j] = links[j][i] = (cut * contact, contact)
    part_of = _merge(links, patches.lab * LAB_WEIGHTS)
    return part_of[patch_of], {(i, j) for i in links for j in links[i]}


def _patches(cloud: Cloud) -> Array:
    """Group points into small patches of one colour each."""
    features = np.hstack([cloud.points_m / _PATCH_M, cloud.lab * LAB_WEIGHTS / _COLOUR_RAMP[1]])
    seeds = np.unique(voxel_labels(cloud.points_m, _PATCH_M), return_index=True)[1]
    return np.unique(cKDTree(features[seeds]).query(features)[1], return_inverse=True)[1]


def _normals(patches: Cloud, tree: cKDTree) -> Array:
    around_m = tree.data[tree.query(patches.points_m, _NORMAL_NEIGHBOURS)[1]]
    return fitted_normals(around_m, patches.toward_camera)


def _cut_evidence(patches: Cloud, normals: Array, a: Array, b: Array) -> Array:
    step = patches.points_m[b] - patches.points_m[a]
    step /= np.maximum(np.linalg.norm(step, axis=1, keepdims=True), 1e-9)
    # In a crease, one patch lies in front of the other's tangent plane.
    crease = np.maximum(np.sum(step * normals[a], axis=1), -np.sum(step * normals[b], axis=1))
    contrast = np.linalg.norm((patches.lab[a] - patches.lab[b]) * LAB_WEIGHTS, axis=1)
    return np.asarray(np.interp(crease, _CREASE_RAMP, (0, 1)) * np.interp(contrast, _COLOUR_RAMP, (0, 1)))


def _merge(links: Links, colours: Array) -> Array:
    """Join groups while the mean evidence along their border is weak, leaving the rest in `links`.

    Unlike a flood fill, a mean does not leak through one gap in a border.
    """
    members = {patch: [patch] for patch in range(len(colours))}
    means = colours.tolist()
    low, high = _COLOUR_RAMP

    def evidence(i: int, j: int) -> float:
        cut, contact = links[i][j]
        contrast = min(max((math.dist(means[i], means[j]) - low) / (high - low), 0.0), 1.0)
        return (cut + _SHORT_BORDER * contrast) / (contact + _SHORT_BORDER)

    queue = [(evidence(i, j), i, j) for i in links for j in links[i] if i < j]
    heapq.heapify(queue)
    while queue and queue[0][0] < _CUT:
        queued, i, j = heapq.heappop(queue)
        if j not in links.get(i, ()):
            continue
        if (current := evidence(i, j)) > queued:
            heapq.heappush(queue, (current, i, j))
            continue
        if len(links[i]) < len(links[j]):
            i, j = j, i
        share = len(members[j]) / (len(members[i]) + len(members[j]))
        means[i] = [kept + share * (added - kept) for kept, added in zip(means[i], means[j], strict=True)]
        members[i] += members.pop(j)
        for k, (cut, contact) in links.pop(j).items():
            del links[k][j]
            if k != i:
                old_cut, old_contact = links[i].get(k, (0.0, 0.0))
                links[i][k] = links[k][i] = (old_cut + cut, old_contact + contact)
                heapq.heappush(queue, (evidence(i, k), i, k))
    part_of = np.empty(len(colours), int)
    for part, patches in members.items():
        part_of[patches] = part
    return part_of
