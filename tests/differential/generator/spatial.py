import numpy as np

from .case import operator
from .reductions import any_bytes, quantised


def window(c, pooling=False, rank=None):
    """The input's spatial size and the attributes of a window that fits it."""
    rank = rank or c.choice([1, 2, 2, 2, 3])
    square = c.choice([1, 3, 3, 5, None, None]) if rank < 3 else None
    kernel = [square or c.randint(1, 4) for _ in range(rank)]
    auto_pad = c.choice(["SAME_UPPER", "SAME_LOWER", "VALID", "NOTSET"]) if c.chance(0.3) else None
    explicit = auto_pad in (None, "NOTSET")
    dilated = explicit and (c.schema is None or c.has("dilations")) and c.chance(0.3)
    dilations = [c.randint(1, 3) for _ in kernel] if dilated else None
    spans = [(size - 1) * step + 1 for size, step in zip(kernel, dilations or [1] * rank)]
    strides = c.maybe([1] * rank, [2] * rank, [c.randint(1, 3) for _ in kernel])
    pads = c.maybe([size // 2 for size in kernel * 2], [c.randint(0, size - pooling) for size in kernel * 2])
    sizes = [span + c.randint(0, c.choice([3, 14]) if rank < 3 else 3) for span in spans]
    return sizes, {"kernel_shape": kernel, "strides": strides, "dilations": dilations, "auto_pad": auto_pad,
                   "pads": pads if explicit else None}


def window_places(sizes, attributes):
    rank = len(sizes)
    pads = np.array(attributes["pads"] or [0] * 2 * rank)
    spans = (np.array(attributes["kernel_shape"]) - 1) * (attributes["dilations"] or 1) + 1
    return (sizes + pads[:rank] + pads[rank:] - spans) // (attributes["strides"] or 1) + 1


def channel_counts(c):
    """Groups, then input and output channels a group."""
    if c.chance(0.3):
        return c.choice([2, 4, 7, 8, 19]), 1, c.choice([1, 1, 2])
    return c.choice([1, 1, 1, 2, 3]), c.choice([1, 2, 3, 4, 9, 16, 32]), c.choice([1, 3, 8, 11, 16, 32])


def convolution(c):
    """The shapes of the input and the weight, and the attributes."""
    (sizes, attributes), (groups, inputs, outputs) = window(c), channel_counts(c)
    kernel = attributes["kernel_shape"]
    attributes.update(kernel_shape=c.maybe(kernel), group=groups if groups > 1 else c.maybe(1))
    return [c.choice([1, 1, 1, 2, 3, 0]), groups * inputs, *sizes], [groups * outputs, inputs, *kernel], attributes


@operator("Conv")
def conv(c):
    dtype, (image, weight, attributes) = c.dtype(), convolution(c)
    c.emit(c.x(image, dtype), c.weight(weight, dtype), B=c.maybe(lambda: c.values(weight[:1], dtype)), **attributes)


@operator("ConvInteger")
def conv_integer(c):
    types, (image, weight, attributes) = (c.dtype(0), c.dtype(1)), convolution(c)
    c.emit(any_bytes(c, image, types[0], 0.2), any_bytes(c, weight, types[1], 0.7), **attributes,
           x_zero_point=c.maybe(lambda: c.values([], types[0], high=99)),
           w_zero_point=c.maybe(lambda: c.values([], types[1], high=99)))


@operator("QLinearConv")
def qlinear_conv(c):
    dtype, (image, weight, attributes) = c.dtype(), convolution(c)
    # The reference must be able to answer: without VNNI, onnxruntime's products of uint8 and int8 saturate.
    if attributes["auto_pad"] == "VALID":
        attributes["auto_pad"] = None
    c.emit(*quantised(c, image, dtype, 1 / 16, 0.2), *quantised(c, weight, c.dtype(3), 1 / 64, 0.7,
                                                                weight[:c.randint(0, 1)]),
           *quantised(c, None, dtype, 2, 0), B=c.maybe(lambda: c.values(weight[:1], "int32", -9999, 9999)),
           **attributes)


@operator("ConvTranspose")
def conv_transpose(c):
    (sizes, attributes), (groups, inputs, outputs) = window(c, pooling=True), channel_counts(c)
    kernel, strides = attributes["kernel_shape"], attributes["strides"] or [1] * len(sizes)
    if attributes["auto_pad"] in ("SAME_UPPER", "SAME_LOWER"):
        attributes["strides"] = [min(stride, size) for stride, size in zip(strides, kernel)]
    elif c.chance(0.2) and not attributes["dilations"] and not attributes["auto_pad"] and c.opset >= 11:
        full = [(size - 1) * stride + span for size, stride, span in zip(sizes, strides, kernel)]
        attributes.update(pads=None, output_shape=[max(1, size - c.randint(0, 2)) for size in full])
    else:
        attributes["output_padding"] = c.maybe([c.randrange(stride) for stride in strides])
    c.emit(c.x([c.randint(1, 2), groups * inputs, *sizes]), c.weight([groups * inputs, outputs, *kernel]),
           B=c.maybe(lambda: c.values([groups * outputs])), group=groups, **attributes)


@operator("MaxPool AveragePool LpPool")
def pool(c):
    (sizes, attributes), dtype = window(c, pooling=True), c.dtype()
    with_indices = len(c.schema.outputs) > 1 and c.chance(0.3)
    if attributes["auto_pad"] in ("SAME_UPPER", "SAME_LOWER") and attributes["strides"]:
        attributes["strides"] = list(map(min, attributes["strides"], attributes["kernel_shape"]))
    c.emit(c.x([c.randint(1, 2), c.choice([1, 3, 8, 13]), *sizes], dtype), **attributes,
           ceil_mode=None if attributes["auto_pad"] else c.maybe(0, 1), count_include_pad=c.maybe(0, 1),
           p=c.maybe(1, 2, 3) if c.opset > 1 else None, storage_order=c.maybe(0, 1), outputs=1 + with_indices)


@operator("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def global_pool(c):
    c.emit(c.x(c.shape(3, 5, empty=False), c.dtype()), p=c.maybe(1, 2, 3) if c.opset > 1 else None)


@operator("Upsample Resize")
def resize(c):
    modern = c.has("sizes")
    mode = c.maybe("nearest", "linear", *["cubic"] * modern)
    shape = [c.randint(1, 2), c.choice([1, 3, 8]), c.randint(2, 7), c.randint(2, 7)]
    axes = c.maybe([2, 3], [-1, -2], [3]) if c.has("axes") else None
    free = axes or [None, None, 2, 3]
    factors = [1, 1.5, 2, 2, 3] + [0.5, 0.75] * (c.op == "Resize")
    transforms = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"]
    transform = c.maybe(*transforms, *["half_pixel_symmetric"] * (c.opset >= 19))
    named = {"scales": lambda: np.array([1 if axis is None else c.choice(factors) for axis in free], "float32")}
    if modern and (c.chance() or transform == "tf_crop_and_resize"):
        # Powers of two keep the source coordinates exact, so that no two runtimes round a tie differently.
        # onnxruntime ignores an aspect ratio policy on negative axes.
        extra = transform in ("align_corners", "tf_crop_and_resize")
        named = {"sizes": lambda: [shape[index] if axis is None else c.choice([2, 4, 8]) + extra
                                   for index, axis in enumerate(free)],
                 "keep_aspect_ratio_policy": c.maybe("stretch", "not_larger", "not_smaller")
                 if axes and axes[0] > 0 and mode in ("linear", "cubic") and not extra else None}
    if transform == "tf_crop_and_resize":
        named["roi"] = np.array([edge if axis is None else edge + c.choice([-0.25, 0, 0.25])
                                 for edge in (0, 1) for axis in free], "float32")
    if c.opset in (11, 12):
        named = {"roi": np.zeros(0, "float32"), "scales": np.zeros(0, "float32"), **named}
    smooth = mode in ("linear", "cubic")
    c.emit(c.x(shape, "float32" if smooth else c.dtype(kinds="fiu")), mode=mode, axes=axes, **named,
           coordinate_transformation_mode=transform, extrapolation_value=c.maybe(7.0),
           nearest_mode=c.maybe("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
           cubic_coeff_a=c.maybe(-0.5), exclude_outside=c.maybe(0, 1) if mode == "cubic" else None,
           antialias=c.maybe(0, 1) if smooth and transform != "tf_crop_and_resize" else None)


@operator("GridSample")
def grid_sample(c):
    rank, batch = c.randint(2, 3 if c.opset >= 20 else 2), c.randint(1, 2)
    prefix = "bi" * (c.opset < 20)
    grid = [batch, *c.shape(rank, rank, empty=False), rank]
    c.emit(c.x([batch, *(c.randint(2, 5) for _ in range(rank + 1))]),
           c.operand(lambda: c.numbers.uniform(-1.6, 1.6, grid).astype("float32")),
           mode=c.maybe("nearest", f"{prefix}linear", *[f"{prefix}cubic"] * (rank == 2)),
           padding_mode=c.maybe("zeros", "border", "reflection"), align_corners=c.maybe(0, 1))


@operator("AffineGrid")
def affine_grid(c):
    rank, batch = c.randint(2, 3), c.randint(1, 2)
    c.emit(c.x([batch, rank, rank + 1]), size=lambda: [batch, 1, *(c.randint(2, 5) for _ in range(rank))],
           align_corners=c.maybe(0, 1))


def corners(c, count, reach):
    starts = c.numbers.uniform(0, reach, (count, 2))
    return np.hstack([starts, starts + c.numbers.uniform(0.5, reach, (count, 2))]).astype("float32")


@operator("RoiAlign")
def roi_align(c):
    count = c.randint(1, 3)
    c.emit(c.x([2, c.randint(1, 5), 7, 9]), c.operand(lambda: corners(c, count, 5)),
           c.x([count], "int64", low=0, high=1), mode=c.maybe("avg", "max"), output_height=c.maybe(2, 3),
           output_width=c.maybe(2), sampling_ratio=c.maybe(0, 2), spatial_scale=c.maybe(0.5),
           coordinate_transformation_mode=c.maybe("half_pixel", "output_half_pixel"))


@operator("NonMaxSuppression")
def non_max_suppression(c):
    batch, count, classes = c.randint(1, 2), c.randint(0, 12), c.randint(1, 3)
    c.emit(c.operand(lambda: corners(c, batch * count, 3).reshape(batch, count, 4)),
           c.operand(lambda: c.numbers.random((batch, classes, count), "float32")),
           max_output_boxes_per_class=lambda: [c.choice([0, 2, 5, 2**62])], center_point_box=c.maybe(0, 1),
           iou_threshold=c.maybe(np.float32([0.3])), score_threshold=c.maybe(np.float32([0.4])))


@operator("Col2Im")
def col2im(c):
    sizes, attributes = window(c, rank=c.randint(2, 3))
    kernel, places = np.array(attributes["kernel_shape"]), window_places(sizes, attributes)
    c.emit(c.x([c.randint(1, 2), c.randint(1, 2) * int(kernel.prod()), int(places.prod())]), image_shape=sizes,
           block_shape=kernel, **attributes)


@operator("DeformConv")
def deform_conv(c):
    sizes, attributes = window(c, rank=2)
    kernel, groups, offset_groups = attributes["kernel_shape"], c.randint(1, 2), c.randint(1, 2)
    places, taps = window_places(sizes, attributes), offset_groups * kernel[0] * kernel[1]
    c.emit(c.x([2, 2 * groups, *sizes]), c.weight([3 * groups, 2, *kernel]),
           c.x([2, 2 * taps, *places], low=-2, high=2),
           B=c.maybe(lambda: c.values([3 * groups])), mask=c.maybe(lambda: c.values([2, taps, *places], low=0, high=1)),
           group=groups, offset_group=offset_groups, **attributes)


@operator("MaxUnpool")
def max_unpool(c):
    rank, size = c.randint(1, 3), c.randint(2, 3)
    tiles = {"kernel_shape": [size] * rank, "strides": [size] * rank}
    image = c.x([2, c.randint(1, 3), *(size * c.randint(1, 3) for _ in range(rank))])
    c.emit(*c.node("MaxPool", image, outputs=2, **tiles), **tiles)


@operator("MaxRoiPool")
def max_roi_pool(c):
    c.emit(c.x([2, 3, 7, 9]), c.operand(lambda: np.hstack([np.float32([[0], [1], [1]]), corners(c, 3, 6)])),
           pooled_shape=[c.randint(1, 3), c.randint(1, 3)], spatial_scale=c.maybe(0.5))
