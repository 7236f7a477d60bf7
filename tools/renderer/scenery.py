"""Streets and houses for MetaDrive's engine, whose own maps cannot follow a generated road."""

import numpy as np
from panda3d.core import (
    Geom,
    GeomNode,
    GeomTristrips,
    GeomVertexData,
    GeomVertexFormat,
    GeomVertexWriter,
    NodePath,
    SamplerState,
    Texture,
)

PAVEMENT = 6.0  # m
JUNCTION_ROOM = 45.0  # m kept free of houses, which hide traffic without the ground truth knowing


def texture(pixels: np.ndarray) -> Texture:
    result = Texture()
    result.setup2dTexture(*pixels.shape[1::-1], Texture.T_unsigned_byte, Texture.F_srgb)
    result.setRamImageAs(pixels.clip(0, 255).astype(np.uint8).tobytes(), "RGB")
    result.setMinfilter(SamplerState.FT_linear_mipmap_linear)
    return result


def strip(
    parent: NodePath, edges: list[np.ndarray], along: np.ndarray, across: float, skin: Texture
) -> None:
    """A band between two (N, 3) edges. `along` and `across` count the texture's repeats."""
    data = GeomVertexData("strip", GeomVertexFormat.getV3t2(), Geom.UHStatic)
    vertex, uv = GeomVertexWriter(data, "vertex"), GeomVertexWriter(data, "texcoord")
    for first, second, u in zip(*edges, along, strict=True):
        for point, v in (first, 0), (second, across):
            vertex.addData3(*point)
            uv.addData2(u, v)
    triangles, geometry, node = GeomTristrips(Geom.UHStatic), Geom(data), GeomNode("strip")
    triangles.addConsecutiveVertices(0, 2 * len(along))
    triangles.closePrimitive()
    geometry.addPrimitive(triangles)
    node.addGeom(geometry)
    band = parent.attachNewNode(node)
    band.setTexture(skin)
    band.setTwoSided(True)


def lifted(points: np.ndarray, height: float) -> np.ndarray:
    return np.column_stack([points.real, points.imag, np.full(len(points), height)])


def build(parent: NodePath, scene: dict, rng: np.random.Generator) -> None:
    root = parent.attachNewNode("scenery")
    root.setLightOff(1)
    root.setShaderOff(1)
    lane, grey = scene["lane"], rng.uniform(70, 120)
    right, left = -lane / 2 - 2.8, 1.5 * lane + 2.8
    asphalt = texture(grey + rng.normal(0, 4, (64, 64, 1)).repeat(3, 2))
    slabs = np.full((32, 32, 3), [172.0, 166, 156])
    slabs[0] = slabs[:, 0] = 130
    solid, dashed = np.full((2, 16, 3), 230.0), np.full((2, 16, 3), 230.0)
    dashed[:, 6:] = grey

    for index, street in enumerate(scene["streets"]):
        line = np.array(street) @ [1, 1j]
        normal = 1j * np.exp(1j * np.angle(np.gradient(line)))
        along = np.append(0, np.abs(np.diff(line)).cumsum())
        bands = [
            (right - PAVEMENT, left + PAVEMENT, 1.5, texture(slabs)),
            (right, left, 6, asphalt),
        ]
        paint = (-lane / 2, solid), (lane / 2, dashed), (1.5 * lane, solid)
        bands += [
            (at - 0.06, at + 0.06, 9, texture(pattern)) for at, pattern in paint if index == 0
        ]
        for layer, (start, end, size, skin) in enumerate(bands):
            holder = root.attachNewNode("band")
            holder.setBin("background", 10 + layer)  # painted in order, so that nothing flickers
            holder.setDepthWrite(False)
            holder.setDepthTest(False)
            edges = [lifted(line + normal * offset, 0) for offset in (start, end)]
            strip(holder, edges, along / size, (end - start) / size, skin)
        if index == 0 and scene["houses"]:
            junctions = np.array([each[0] for each in scene["streets"][1:]]).reshape(-1, 2) @ [
                1,
                1j,
            ]
            for offset in right - PAVEMENT, left + PAVEMENT:
                houses(root, line + normal * offset, normal * np.sign(offset), junctions, rng)


def houses(
    root: NodePath,
    front: np.ndarray,
    back: np.ndarray,
    junctions: np.ndarray,
    rng: np.random.Generator,
) -> None:
    for start in range(0, len(front) - 8, 9):
        end = start + rng.integers(6, 9)
        if (np.abs(junctions - front[start]) < JUNCTION_ROOM).any():
            continue
        storeys = rng.integers(2, 5)
        colour = rng.uniform(150, 225) * rng.uniform([0.95, 0.8, 0.68], [1.05, 0.98, 0.92])
        corners = np.array(
            [front[start] + 9 * back[start], front[start], front[end], front[end] + 9 * back[end]]
        )
        for wall, shade in enumerate([0.72, 1.0, 0.72]):
            facade = np.full((32, 32, 3), colour)
            facade[9:26, 9:23] = 235
            facade[10:25, 10:22] = [70, 88, 108]
            ends = corners[wall : wall + 2]
            windows = np.array([0, round(abs(ends[1] - ends[0]) / 3)])
            strip(
                root,
                [lifted(ends, 0), lifted(ends, 3.0 * storeys)],
                windows,
                storeys,
                texture(facade * shade),
            )
