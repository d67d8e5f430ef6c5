import math

import numpy as np
from onnx import helper, numpy_helper

from .case import INT64_MAX, INT64_MIN, operator


def anything(c, shape):
    return c.x(shape, c.dtype(), extreme=True)


@operator("Shape Size")
def shape_of(c):
    c.emit(anything(c, c.shape()), start=c.maybe(c.randint(-6, 6)), end=c.maybe(c.randint(-6, 6)))


@operator("Reshape")
def reshape(c):
    shape, allowzero = c.shape(), c.maybe(0, 1) if c.has("allowzero") else None

    def target():
        dims = c.sample(shape, len(shape)) + [1] * c.randint(0, 1)
        if len(dims) > 1 and c.chance():
            dims[-2:] = [dims[-2] * dims[-1]]
        if dims and 0 not in shape and c.chance():
            dims[c.randrange(len(dims))] = -1
        return [0 if shape[axis:axis + 1] == [size] and not allowzero and c.chance() else size
                for axis, size in enumerate(dims)]

    c.emit(anything(c, shape), shape=target, allowzero=allowzero)


@operator("Flatten")
def flatten(c):
    shape = c.shape(1)
    c.emit(anything(c, shape), axis=c.maybe(c.axis(len(shape)), len(shape)))


@operator("Squeeze")
def squeeze(c):
    shape = c.shape(1)
    shape[c.randrange(len(shape))] = 1
    ones = [c.signed(axis, len(shape)) for axis, size in enumerate(shape) if size == 1]
    c.emit(anything(c, shape), axes=c.maybe(lambda: c.sample(ones, c.randint(1, len(ones)))))


@operator("Unsqueeze")
def unsqueeze(c):
    shape, added = c.shape(), c.randint(1, 3)
    rank = len(shape) + added
    c.emit(anything(c, shape), axes=lambda: [c.signed(axis, rank) for axis in c.sample(range(rank), added)])


@operator("Transpose")
def transpose(c):
    shape = c.shape(1, 6)
    c.emit(anything(c, shape), perm=c.maybe(c.sample(range(len(shape)), len(shape))))


def resized(shape, axis, size):
    return [size if index == axis % len(shape) else old for index, old in enumerate(shape)]


@operator("Concat")
def concat(c):
    shape, dtype = c.shape(1), c.dtype()
    axis = c.axis(len(shape))
    c.emit(*(c.x(resized(shape, axis, c.randint(0, 5)), dtype) for _ in range(c.randint(1, 4))), axis=axis)


@operator("Split")
def split(c):
    shape, count = c.shape(1), c.randint(1, 3)
    axis, sizes = c.axis(len(shape)), [c.randint(0, 4) for _ in range(count)]
    if c.chance():
        c.emit(anything(c, resized(shape, axis, sum(sizes))), axis=axis, split=lambda: c.sample(sizes, count),
               outputs=count)
    else:
        size = count * c.randint(2, 4) - (c.randint(0, 1) if c.has("num_outputs") else 0)
        c.emit(anything(c, resized(shape, axis, size)), axis=axis, num_outputs=count, outputs=count)


@operator("Slice")
def slice_(c):
    shape = c.shape(1)
    axes = c.maybe(c.axes(len(shape)))
    count, narrow = len(axes or shape), c.opset >= 10 and c.chance(0.2)

    def each(*choices):
        return lambda: np.array([c.choice(choices) for _ in range(count)], "int32" if narrow else "int64")

    bounds = each(*range(-7, 8), *([] if narrow else [INT64_MAX, INT64_MIN] * 3))
    c.emit(anything(c, shape), starts=bounds, ends=bounds, steps=c.maybe(each(1, 1, 2, 3, -1, -1, -2, 40)),
           axes=np.array(axes, "int32" if narrow else "int64") if axes else None)


@operator("Expand")
def expand(c):
    shape = c.shape()
    c.emit(anything(c, c.broadcastable(shape)), shape=lambda: c.broadcastable(shape))


@operator("Tile")
def tile(c):
    shape = c.shape(1, 3)
    c.emit(anything(c, shape), repeats=lambda: [c.choice([0, 1, 1, 1, 2, 2, 3]) for _ in shape])


@operator("Pad")
def pad(c):
    mode = c.maybe("constant", "reflect", "edge", *["wrap"] * (c.opset >= 19))
    constant = mode in (None, "constant")
    shape, dtype = c.shape(1, empty=constant), c.dtype(kinds="fiub")
    axes = c.maybe(c.axes(len(shape))) if c.has("axes") else None
    sizes = [shape[axis] for axis in axes] if axes else shape

    def pads():
        return [c.randint(-(size // 2) if constant else 0, min(size - 1, 3) if mode == "reflect" else 3)
                for size in sizes * 2]

    value = c.maybe(lambda: c.values([], dtype, extreme=True))
    c.emit(c.x(shape, dtype), mode=mode, pads=pads, paddings=pads, value=value, constant_value=value, axes=axes)


@operator("CenterCropPad")
def center_crop_pad(c):
    shape = c.shape(1, empty=False)
    axes = c.maybe(c.axes(len(shape)))
    c.emit(c.x(shape, c.dtype(kinds="fiu")), shape=lambda: [c.randint(1, 7) for _ in axes or shape], axes=axes)


def indices(c, shape, size):
    dtype = c.dtype(1)
    return c.x(shape, dtype, 0.5, low=-size if c.opset >= 11 else 0, high=size - 1)


@operator("Gather")
def gather(c):
    shape = c.shape(1, empty=False)
    axis = c.maybe(c.axis(len(shape)))
    c.emit(anything(c, shape), indices(c, c.shape(0, 2), shape[axis or 0]), axis=axis)


@operator("GatherElements")
def gather_elements(c):
    shape = c.shape(1, empty=False)
    axis = c.maybe(c.axis(len(shape)))
    picked = resized([c.choice([size, c.randint(1, size)]) for size in shape], axis or 0, c.randint(0, 6))
    c.emit(anything(c, shape), indices(c, picked, shape[axis or 0]), axis=axis)


@operator("GatherND")
def gather_nd(c):
    shape = c.shape(1, empty=False)
    batch = c.randrange(len(shape)) if c.has("batch_dims") else 0
    sizes, outer = shape[batch:c.randint(batch + 1, len(shape))], shape[:batch] + c.shape(0, 2)
    c.emit(anything(c, shape), batch_dims=batch,
           indices=lambda: np.stack([c.values(outer, "int64", -size, size - 1) for size in sizes], -1))


def scatter_reduction(c, dtype):
    allowed = c.has("reduction") and dtype.kind in "fiu"
    return c.maybe("none", "add", "mul", *["max", "min"] * (c.opset >= 18)) if allowed else None


@operator("Scatter ScatterElements")
def scatter_elements(c):
    shape, dtype = c.shape(1, empty=False), c.dtype()
    axis, reduction = c.axis(len(shape)), scatter_reduction(c, dtype)
    picked = [c.choice([size, c.randint(1, size)]) for size in shape]

    def targets():
        if reduction not in (None, "none"):
            return c.values(picked, "int64", -shape[axis], shape[axis] - 1)
        distinct = c.numbers.random(resized(picked, axis, shape[axis])).argsort(axis)
        return distinct.take(range(picked[axis]), axis)

    c.emit(c.x(shape, dtype), c.operand(targets), c.x(picked, dtype, low=-2, high=2), axis=axis, reduction=reduction)


@operator("ScatterND")
def scatter_nd(c):
    shape, dtype = c.shape(1, empty=False), c.dtype()
    depth, reduction = c.randint(1, len(shape)), scatter_reduction(c, dtype)
    slots = math.prod(shape[:depth])
    count = c.randint(0, min(slots, 5))

    def targets():
        flat = c.numbers.choice(slots, count, replace=reduction not in (None, "none"))
        return np.stack(np.unravel_index(flat, shape[:depth]), -1) - c.randint(0, 1) * np.array(shape[:depth])

    c.emit(c.x(shape, dtype), c.operand(targets), c.x([count, *shape[depth:]], dtype), reduction=reduction)


@operator("TensorScatter")
def tensor_scatter(c):
    shape, dtype = c.shape(3, empty=False), c.dtype(kinds="fiu")
    axis, mode = c.randint(1, len(shape) - 1), c.maybe("linear", "circular")
    count = c.randint(1, shape[axis])
    last = 9 if mode == "circular" else shape[axis] - count
    c.emit(c.x(shape, dtype), c.x(resized(shape, axis, count), dtype), axis=c.signed(axis, len(shape)), mode=mode,
           write_indices=c.maybe(lambda: c.values(shape[:1], "int64", 0, last)))


@operator("Compress")
def compress(c):
    shape = c.shape(1)
    axis = c.maybe(c.axis(len(shape)))
    size = math.prod(shape) if axis is None else shape[axis]
    c.emit(anything(c, shape), c.x([c.randint(size // 2, size)], bool), axis=axis)


@operator("DepthToSpace SpaceToDepth")
def blocks(c):
    block, (n, channels, height, width) = c.randint(1, 3), c.shape(4)
    shape = [n, channels * block**2, height, width] if c.op[0] == "D" else [n, channels, height * block, width * block]
    c.emit(anything(c, shape), blocksize=block, mode=c.maybe("DCR", "CRD"))


@operator("Trilu")
def trilu(c):
    c.emit(c.x(c.shape(2), c.dtype(kinds="fiub"), extreme=True), k=c.maybe(lambda: c.randint(-7, 7)),
           upper=c.maybe(0, 1))


@operator("ReverseSequence")
def reverse_sequence(c):
    shape, batch = c.shape(2, empty=False), c.randint(0, 1)
    c.emit(anything(c, shape), c.x([shape[batch]], "int64", low=1, high=shape[1 - batch]), batch_axis=batch,
           time_axis=1 - batch)


@operator("OneHot")
def one_hot(c):
    shape, depth, depth_type = c.shape(1, 3), c.randint(2, 5), c.choice(["int64", "float32"])
    # Whole numbers only: neither oracle truncates a fractional index, as the specification asks.
    index_type, lowest = c.choice(["int64", "float32"]), -depth - 1 if c.opset >= 11 else 0
    c.emit(c.operand(lambda: c.values(shape, "int64", lowest, depth + 1).astype(index_type)),
           c.operand(np.array(depth, depth_type)), c.x([2], c.dtype(2, "fi")), axis=c.maybe(c.axis(len(shape) + 1)))


@operator("EyeLike")
def eye_like(c):
    c.emit(c.x(c.shape(2, 2), c.dtype()), k=c.maybe(c.randint(-5, 5)),
           dtype=c.maybe(helper.np_dtype_to_tensor_dtype(c.dtype(output=True))))


@operator("ConstantOfShape")
def constant_of_shape(c):
    c.emit(c.operand(c.shape), value=c.maybe(numpy_helper.from_array(c.values([1], c.dtype(output=True),
                                                                              extreme=True))))


@operator("Range")
def range_(c):
    dtype = c.dtype()
    start = 2**60 if dtype == np.int64 and c.chance() else 0
    ends = [c.operand(lambda: np.array(c.values([], dtype, -9, 9) + start, dtype)) for _ in range(2)]
    c.emit(*ends, c.operand(lambda: np.array(c.choice([-3, -1, 1, 2, 2.5]), dtype)))


@operator("NonZero")
def non_zero(c):
    c.emit(c.x(c.shape(1), c.dtype(kinds="fiub"), low=-1, high=1, extreme=True))


@operator("Unique")
def unique(c):
    shape = c.shape(1, 3, empty=False)
    c.emit(c.x(shape, c.dtype(), low=0, high=1), axis=c.maybe(c.axis(len(shape))), sorted=c.maybe(0, 1),
           outputs=c.randint(1, 4))
