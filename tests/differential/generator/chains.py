"""Short graphs that the passes rewrite. Many are near misses, which a pattern must leave alone."""
import numpy as np
import onnx
from onnx import TensorProto, helper

from .case import chain
from .spatial import window


def scalar(c, value):
    return c.constant(value, "float32")


def either_order(c, op, a, b):
    return c.node(op, *c.sample([a, b], 2))


def observed(c, name):
    """Sometimes also an output, which must stop a fusion from swallowing it."""
    if c.chance(0.12):
        c.outputs.append(name)
    return name


def batch_of(c, *dims):
    """An input whose first axis changes between the runs."""
    return c.fed([c.values([batch, *dims], low=-2, high=2) for batch in (c.randint(1, 2), c.randint(1, 3))])


def weights(c, *dims, fan_in=1):
    return c.constant(c.numbers.standard_normal(dims) / np.sqrt(fan_in), "float32")


def activation(c, x):
    kind = c.choice(["Relu", "Relu", "Clip", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid", "silu", "hardswish",
                     "gelu"])
    if kind == "Clip":
        return c.apply("Clip", x, min=c.maybe(np.float32(0), np.float32(-1)), max=c.maybe(np.float32(1.5)))
    if kind == "silu":
        return either_order(c, "Mul", x, observed(c, c.node("Sigmoid", x)))
    if kind == "hardswish":
        return either_order(c, "Mul", x, c.node("HardSigmoid", x, alpha=c.choice([1 / 6, 0.2]), beta=0.5))
    if kind == "gelu":
        curve = observed(c, c.node("Erf", c.node("Div", x, scalar(c, c.choice([2**0.5, 2**0.5, 1.5])))))
        gated = either_order(c, "Mul", x, either_order(c, "Add", curve, scalar(c, c.choice([1, 1, 2]))))
        return either_order(c, "Mul", gated, scalar(c, c.choice([0.5, 0.5, 0.25])))
    return c.node(kind, x)


def conv(c, x, inputs, outputs, stride=1):
    size = c.choice([1, 3, 3, 5])
    group = inputs if inputs == outputs and c.chance(0.4) else 1
    bias = [weights(c, outputs)] if c.chance() else []
    kernel = weights(c, outputs, inputs // group, size, size, fan_in=inputs // group * size**2)
    return observed(c, c.node("Conv", x, kernel, *bias, pads=[size // 2] * 4, strides=[stride] * 2, group=group))


def image_step(c, x, shape):
    """One more layer, and the shape after it without the batch axis."""
    channels, height, width = shape
    kind = c.choice(["conv", "conv", "residual", "norm", "activation", "activation", "arithmetic", "pool", "excite",
                     "concat", "split", "shuffle", "pad", "resize", "slice", "softmax", "transpose"])
    if kind == "conv":
        outputs, stride = c.choice([channels, 4, 6, 16, 32]), c.choice([1, 1, 2])
        return conv(c, x, channels, outputs, stride), [outputs, -(-height // stride), -(-width // stride)]
    if kind == "residual":
        return either_order(c, c.choice(["Add", "Add", "Sub"]), x, conv(c, x, channels, channels)), shape
    if kind == "norm":
        variance = c.constant(c.values([channels], low=1))
        return c.node("BatchNormalization", x, *(weights(c, channels) for _ in range(3)), variance), shape
    if kind == "arithmetic":
        dims = c.choice([[], [channels, 1, 1], [1, channels, 1, 1], [width], [height, 1], shape])
        return either_order(c, c.choice(["Add", "Mul", "Sub", "Max"]), x, c.weight(dims, low=-1, high=1)), shape
    if kind == "pool":
        return c.node(c.choice(["MaxPool", "AveragePool"]), x, kernel_shape=[3, 3], pads=[1] * 4), shape
    if kind == "excite":
        mean = c.node("GlobalAveragePool", x) if c.chance() else c.apply("ReduceMean", x, axes=[2, 3])
        return either_order(c, "Mul", x, c.node("Sigmoid", conv(c, mean, channels, channels))), shape
    if kind == "concat":
        axis = c.choice([1, 1, -3, 2, 3])
        doubled = [size * (1 + (index == axis % 4)) for index, size in enumerate(shape, 1)]
        return c.node("Concat", x, conv(c, x, channels, channels), axis=axis), doubled
    if kind == "split" and channels > 2:
        first, rest = c.apply("Split", x, axis=1, split=[2, channels - 2], outputs=2)
        return c.node("Concat", activation(c, rest), first, axis=1), shape
    if kind == "shuffle" and channels % 2 == 0:
        grouped = c.apply("Reshape", x, shape=[0, 2, channels // 2, height, width])
        return c.apply("Reshape", c.node("Transpose", grouped, perm=[0, 2, 1, 3, 4]),
                       shape=[0, -1, height, width]), shape
    if kind == "pad":
        pads = [0, c.choice([0, 0, 1]), c.randint(0, 2), c.randint(0, 2), 0, 0, c.randint(0, 1), c.randint(0, 1)]
        padded = c.apply("Pad", x, pads=pads, mode=c.maybe("constant", "edge"),
                         constant_value=c.maybe(*np.float32([0, 1])))
        return padded, [size + pads[axis] + pads[axis + 4] for axis, size in enumerate(shape, 1)]
    if kind == "resize" and height * width < 200:
        larger = c.apply("Resize", x, roi=np.float32([]), scales=np.float32([1, 1, 2, 2]), mode=c.maybe("linear"))
        return larger, [channels, 2 * height, 2 * width]
    if kind == "slice":
        return c.apply("Slice", x, starts=[0, 0], ends=[3, 99], axes=[1, -1], steps=[1, 2]), [
            min(channels, 3), height, -(-width // 2)]
    if kind == "softmax":
        return c.node("Softmax", x, axis=c.choice([1, 2, -1])), shape
    if kind == "transpose":
        order = c.sample([1, 2, 3], 3)
        return c.node("Transpose", x, perm=[0, *order]), [shape[axis - 1] for axis in order]
    return activation(c, x), shape


@chain(11, 13, 17, 18, 21, 23)
def image_layers(c):
    inputs, shape = c.choice([1, 3, 8]), [c.choice([4, 8, 10, 32]), c.choice([1, 4, 7, 14]), c.choice([1, 4, 8, 15])]
    x = conv(c, batch_of(c, inputs, *shape[1:]), inputs, shape[0])
    for _ in range(c.randint(1, 6)):
        x, shape = image_step(c, x, shape)
        observed(c, x)
    c.outputs.append(c.node("Flatten", x) if c.chance(0.3) else x)


@chain(11, 18)
def pad_before_window(c):
    op = c.choice(["Conv", "MaxPool", "AveragePool"])
    sizes, attributes = window(c, pooling=True, rank=2)
    pads = [0, 0, c.randint(0, 2), c.randint(0, 2), 0, 0, c.randint(0, 2), c.randint(0, 2)]
    x = c.node("Pad", batch_of(c, 4, *sizes), c.constant(pads, "int64"), scalar(c, c.choice([0, 0, 1])))
    kernel = [weights(c, 5, 4, *attributes["kernel_shape"])] if op == "Conv" else []
    c.outputs.append(c.apply(op, x, *kernel, **{**attributes, "auto_pad": None}))


def spelled_out_norm(c, x, width):
    axes = [c.choice([-1, -1, 2, 1])]
    if c.chance(0.6):
        x = observed(c, c.node("Sub", x, c.apply("ReduceMean", x, axes=axes)))
    square = c.node("Pow", x, scalar(c, c.choice([2, 2, 2, 4]))) if c.chance(0.7) else c.node("Mul", x, x)
    deviation = c.node("Sqrt", either_order(c, "Add", c.apply("ReduceMean", square, axes=axes), scalar(c, 0.01)))
    if c.chance():
        x = c.node("Div", x, deviation)
    else:
        x = either_order(c, "Mul", x, c.node("Div", scalar(c, c.choice([1, 1, 2])), deviation))
    for op in ("Mul", "Add")[:c.randint(0, 2)]:
        x = either_order(c, op, observed(c, x), weights(c, *c.choice([[width], [width], [1], [1, 1, width]])))
    return x


def dense(c, x, inputs, outputs):
    x = observed(c, c.node("MatMul", x, weights(c, inputs, outputs, fan_in=inputs)))
    return either_order(c, "Add", x, weights(c, *c.choice([[outputs], [outputs], [1]]))) if c.chance(0.7) else x


def spelled_out_attention(c, x, length, heads, size):
    def project(order):
        target = c.constant([0, 0, heads, size], "int64")
        return c.node("Transpose", c.node("Reshape", dense(c, x, heads * size, heads * size), target), perm=order)

    queries, keys, values = project([0, 2, 1, 3]), project([0, 2, 3, 1]), project([0, 2, 1, 3])
    if c.chance(0.3):
        queries, keys = (c.node("Mul", side, scalar(c, 0.6)) for side in (queries, keys))
    scores = observed(c, c.node("MatMul", queries, keys))
    if c.chance():
        scores = c.node(c.choice(["Div", "Mul"]), scores, scalar(c, c.choice([2, 0.5, -1])))
    mask = c.choice([[length], [length, length], [1, heads, 1, length], [length, 1]])
    if c.chance():
        scores = either_order(c, "Add", scores, c.x(mask))
    elif c.chance():
        scores = c.node("Where", c.x(mask, bool), *c.sample([scores, scalar(c, c.choice([-1e4, -3.4e38, 0]))], 2))
    mixed = c.node("MatMul", observed(c, c.node("Softmax", scores, axis=c.choice([-1, -1, 3, 2]))), values)
    return c.apply("Reshape", c.node("Transpose", mixed, perm=[0, 2, 1, 3]), shape=[0, 0, -1])


@chain(11, 14, 17, 18, 23)
def transformer_layers(c):
    length, heads, size = c.choice([1, 3, 8, 21]), c.randint(1, 3), c.choice([2, 5, 8, 16])
    width = heads * size
    x = batch_of(c, length, width)
    for _ in range(c.randint(1, 3)):
        y = c.choice([lambda: spelled_out_norm(c, x, width), lambda: spelled_out_attention(c, x, length, heads, size),
                      lambda: dense(c, activation(c, dense(c, x, width, 19)), 19, width)])()
        x = either_order(c, "Add", x, observed(c, y)) if c.chance() else y
    c.outputs.append(x)


@chain(11, 13, 21)
def casts_and_identities(c):
    """Steps that look as if they cancel or do nothing."""
    x = c.x([2, 3, 4], low=-9, high=9)
    for _ in range(c.randint(1, 4)):
        kind = c.choice(["cast", "transpose", "reshape", "neutral"])
        if kind == "cast":
            through = c.sample([TensorProto.INT32, TensorProto.BOOL, TensorProto.DOUBLE, TensorProto.INT8], 2)
            for code in (*through, TensorProto.FLOAT):
                x = c.node("Cast", x, to=code)
        elif kind == "transpose":
            for _ in range(2):
                x = observed(c, c.node("Transpose", x))
        elif kind == "reshape":
            x = c.apply("Reshape", c.apply("Reshape", x, shape=[4, -1, 2]), shape=[0, 2, -1])
            x = c.node("Transpose", c.node("Transpose", x, perm=c.sample(range(3), 3)), perm=c.sample(range(3), 3))
        else:
            op, neutral = c.choice([("Add", 0), ("Mul", 1), ("Mul", 0), ("Sub", 0), ("Pow", 1)])
            x = either_order(c, op, x, c.constant(np.full(c.choice([[], [1, 1, 1, 1]]), neutral, "float32")))
            x = c.node("Floor", c.apply("Clip", c.node("Abs", x), max=np.float32(99)))
    c.outputs += [x, c.node("Identity", x)]


@chain(11, 13, 19)
def shape_arithmetic(c):
    x = batch_of(c, 4, 6)
    dims = c.node("Shape", x)
    picked = [c.apply("Unsqueeze", c.node("Gather", dims, c.constant(axis, "int64")), axes=[0]) for axis in (0, -2, 2)]
    product = c.node("Mul", *c.sample(picked, 2))
    if c.chance():
        product = c.node("Div", c.node("Mul", product, c.constant([3], "int64")),
                         c.constant([c.choice([3, 6])], "int64"))
    target = c.node("Concat", *c.sample([product, c.constant([-1], "int64")], 2), axis=0)
    c.outputs += [c.node("Reshape", x, target), c.node("Expand", scalar(c, 1), c.node("Concat", *picked[:2], axis=0))]


def requantised(c, x, scale, dtype):
    parameters = [scalar(c, scale), c.constant(c.choice([0, 7, 100]), dtype)]
    return c.node("DequantizeLinear", observed(c, c.node("QuantizeLinear", x, *parameters)), *parameters)


@chain(13, 21)
def quantise_dequantise(c):
    """All scales are powers of two, so the integer and the float way of computing this agree exactly."""
    dtype, channels, images = c.choice(["uint8", "int8"]), c.choice([3, 8, 17]), c.chance(0.7)
    x = requantised(c, batch_of(c, *([channels, 6, 7] if images else [5, channels])), 1 / 32, dtype)
    for _ in range(c.randint(1, 3)):
        size, group = c.choice([1, 3]), c.choice([1, 1, channels])
        dims = [channels, channels // group, size, size] if images else [channels, channels]
        axis = c.choice([None, 0, 1]) if dims[1] > 1 else c.maybe(0)
        scales = 2.0 ** c.values([] if axis is None else [channels], "int8", -8, -7)
        weight = c.node("DequantizeLinear", c.constant(c.values(dims, "int8", -127, 127)), scalar(c, scales),
                        c.constant(np.full(np.shape(scales), c.choice([0, 0, 3]), "int8")), axis=axis)
        bias = c.constant(c.numbers.integers(-16, 16, channels) / 16, "float32")
        if images:
            y = c.node("Conv", x, weight, *[bias] * c.chance(), pads=[size // 2] * 4, group=group)
        else:
            y = c.node("Add", c.node("MatMul", x, weight), bias)
        y = requantised(c, c.node("Relu", y) if c.chance() else y, 1 / 16, dtype)
        if images and c.chance(0.3):
            y = requantised(c, c.node("MaxPool", y, kernel_shape=[3, 3], pads=[1] * 4), c.choice([1 / 16, 1 / 8]),
                            dtype)
        x = requantised(c, c.node("Add", x, y), 1 / 16, dtype) if c.chance(0.4) else y
    c.outputs.append(x)


@chain(11, 17)
def dynamically_quantised(c):
    inputs, outputs, dtype = c.choice([3, 16, 37]), c.choice([1, 8, 21]), c.choice(["int8", "uint8"])
    columns, length = c.choice([[], [outputs]]), c.randint(1, 9)
    x = c.operand(lambda: c.numbers.standard_normal([2, length, inputs], "float32"), 0)
    data, scale, zero_point = c.node("DynamicQuantizeLinear", x, outputs=3)
    product = c.node("MatMulInteger", observed(c, data), c.constant(c.values([inputs, outputs], dtype, -127, 127)),
                     zero_point, c.constant(c.values(columns, dtype, 0, 9)))
    scales = either_order(c, "Mul", scale, scalar(c, c.values(columns, low=1) / 200))
    y = either_order(c, "Mul", c.node("Cast", observed(c, product), to=TensorProto.FLOAT), scales)
    c.outputs.append(activation(c, either_order(c, "Add", y, weights(c, outputs))) if c.chance() else y)


def region(c, inputs, build):
    """A subgraph. `inputs` are (element type, dims) pairs; `build` takes their names and gives the results."""
    outer, c.nodes = c.nodes, []
    formals = [helper.make_tensor_value_info(c.name(), *kind) for kind in inputs]
    results = [c.node("Identity", name) for name in build(*(formal.name for formal in formals))]
    nodes, c.nodes = c.nodes, outer
    return helper.make_graph(nodes, c.name(), formals, [onnx.ValueInfoProto(name=name) for name in results])


@chain(11, 16, 21)
def control_flow(c):
    kind, start = (TensorProto.FLOAT, [2, 3]), c.x([2, 3])
    outer = c.node("Neg", c.x([3]))

    def step(x, depth=0):
        choice = c.choice(["If", "Loop", "Scan", "plain"]) if depth < 2 else "plain"
        if choice == "If":
            branches = {name: region(c, [], lambda: [step(x, depth + 1)]) for name in ("then_branch", "else_branch")}
            return c.node("If", c.x([], bool, 0.4), **branches)
        if choice == "Loop":
            def body(index, going, state):
                going = c.node("Less", index, c.constant(c.randint(0, 3), "int64")) if c.chance() else going
                return [going, step(state, depth + 1), c.node("Mul", state, outer)]
            formals = [(TensorProto.INT64, []), (TensorProto.BOOL, []), kind]
            final, stacked = c.node("Loop", c.operand(lambda: c.randint(1, 4)), c.constant(True), x, outputs=2,
                                    body=region(c, formals, body))
            return c.node("Add", final, c.apply("ReduceMax", stacked, axes=[0], keepdims=0))
        if choice == "Scan":
            body = region(c, [kind, (TensorProto.FLOAT, [3])], lambda state, row: [
                c.node("Add", step(state, depth + 1), row),
                c.node("Mul", row, c.apply("ReduceMax", state, keepdims=0))])
            for result, formal in zip(body.output, body.input):
                result.type.CopyFrom(formal.type)  # onnxruntime needs these shapes declared.
            return c.node("Add", *c.node("Scan", x, x, body=body, num_scan_inputs=1, outputs=2,
                                         scan_input_directions=c.maybe([1]), scan_output_directions=c.maybe([1])))
        return c.node("Tanh", either_order(c, c.choice(["Add", "Mul", "Sub"]), x, c.choice([outer, start])))

    c.outputs.append(step(step(start)))


@chain(11, 17)
def sequences(c):
    dtype, axis = c.choice(["float32", "int64"]), c.choice([0, 1, -1])
    items = c.apply("SplitToSequence", c.x([3, 3], dtype), axis=axis, split=c.maybe(1, 2, [1, 2]))
    for _ in range(c.randint(0, 3)):
        item = c.node("SequenceAt", items, c.operand(lambda: c.randint(-2, 1)))
        items = c.apply("SequenceInsert", items, c.node("Neg", item), position=c.maybe(lambda: c.randint(-2, 2)))
        if c.chance():
            items = c.apply("SequenceErase", items, position=c.maybe(lambda: c.randint(-3, 2)))
    c.outputs += [c.node("ConcatFromSequence", items, axis=axis), c.node("SequenceLength", items)]
