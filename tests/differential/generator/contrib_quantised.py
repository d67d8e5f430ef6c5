"""What onnxruntime's quantisers write."""
import numpy as np

from .chains import weights
from .contrib_case import contrib, contrib_operator, optional


def byte_type(c):
    return c.choice(["uint8", "int8"])


def integers(c, shape, dtype, constant=0.25):
    limits = np.iinfo(dtype)
    return c.x(shape, dtype, constant, low=limits.min, high=limits.max)


def seven_bits(c, shape, dtype):
    """Weights whose products cannot saturate in onnxruntime's kernels for x86."""
    return c.weight(shape, dtype, low=-63, high=63)


def scale(c, shape=(), size=0.02):
    return c.operand(np.asarray(c.numbers.uniform(size / 2, size, shape), "float32"), 0.8)


def parameters(c, dtype, size=0.02):
    """A scale and a zero point near the middle of the range."""
    return scale(c, size=size), c.operand(np.array(c.randint(-20, 20) + 128 * (dtype == "uint8"), dtype), 0.8)


def quantised(c, shape, dtype):
    return integers(c, shape, dtype), *parameters(c, dtype)


@contrib_operator("MatMulNBits")
def block_product(c, op):
    bits, block = c.choice([2, 4, 4, 8]), c.choice([16, 32, 64])
    inputs, outputs = c.choice([16, 40, 96]), c.randint(1, 19)
    blocks = -(-inputs // block)
    zero_points = integers(c, [outputs * -(-blocks * bits // 8)], "uint8", 1)
    contrib(c, op, c.x([*c.shape(1, 2, empty=False), inputs], constant=0),
            integers(c, [outputs, blocks, block * bits // 8], "uint8", 1), weights(c, outputs * blocks),
            optional(c, zero_points), "", optional(c, weights(c, outputs)), K=inputs, N=outputs, bits=bits,
            block_size=block)


@contrib_operator("MatMulBnb4")
def codebook_product(c, op):
    block, inputs, outputs = c.choice([16, 64]), c.choice([1, 7, 16, 50, 96]), c.choice([1, 3, 8, 37, 70])
    contrib(c, op, c.x([*c.shape(0, 2, empty=False), inputs]), integers(c, [(inputs * outputs + 1) // 2], "uint8", 0.8),
            scale(c, [-(-inputs * outputs // block)], 1), K=inputs, N=outputs, block_size=block,
            quant_type=c.randint(0, 1))


@contrib_operator("GatherBlockQuantized")
def block_gather(c, op):
    bits, block, blocks = c.choice([2, 4, 8]), c.choice([16, 32]), c.randint(1, 3)
    contrib(c, op, integers(c, [9, blocks * block * bits // 8], "uint8", 0.8), c.x([2, 3], "int64", low=-9, high=8),
            scale(c, [9, blocks]), optional(c, integers(c, [9, -(-blocks * bits // 8)], "uint8", 0.8)), bits=bits,
            block_size=block)


@contrib_operator("DynamicQuantizeLSTM")
def dynamic_lstm(c, op):
    direction, dtype = c.maybe("forward", "reverse", "bidirectional"), byte_type(c)
    ways, steps, batch = 1 + (direction == "bidirectional"), c.randint(1, 5), c.randint(1, 3)
    width, hidden = c.choice([1, 3, 20]), c.choice([1, 4, 5, 17])
    shape, zero_point = c.choice([[ways], [ways, 4 * hidden]]), 30 * (dtype == "uint8")

    def small(*dims):
        return optional(c, c.x(dims, low=-1, high=1))

    def scaling():
        return scale(c, shape, 0.005), c.operand(np.full(shape, zero_point, dtype))

    c.allow_flipped_roundings()
    contrib(c, op, c.x([steps, batch, width], low=-1, high=1), seven_bits(c, [ways, width, 4 * hidden], dtype),
            seven_bits(c, [ways, hidden, 4 * hidden], dtype), small(ways, 8 * hidden),
            optional(c, c.x([batch], "int32", low=1, high=steps)), small(ways, batch, hidden),
            small(ways, batch, hidden), small(ways, 3 * hidden), *scaling(), *scaling(), hidden_size=hidden,
            direction=direction, clip=c.maybe(0.5), input_forget=c.maybe(0, 1), outputs=c.randint(1, 3))


@contrib_operator("DynamicQuantizeMatMul MatMulIntegerToFloat")
def scaled_product(c, op):
    rows, depth, dtype = c.randint(1, 5), c.choice([3, 40]), byte_type(c)
    columns = c.choice([rows, 18])
    shape, by_column = [*c.shape(0, 1, empty=False), rows, depth], c.choice([[], [columns]])
    b, b_scale, b_zero_point = seven_bits(c, [depth, columns], dtype), scale(c, by_column), c.weight(by_column, dtype)
    bias = optional(c, c.weight([columns]))
    if op == "DynamicQuantizeMatMul":
        c.allow_flipped_roundings()
        return contrib(c, op, c.x(shape), b, b_scale, optional(c, b_zero_point), bias)
    a_scale = c.choice([[], [1], [columns], [rows, 1]])
    contrib(c, op, integers(c, shape, "uint8"), b, scale(c, a_scale), b_scale, optional(c, integers(c, [], "uint8")),
            optional(c, b_zero_point), bias)


@contrib_operator("MatMulInteger16")
def wide_integer_product(c, op):
    contrib(c, op, c.x([2, 3, 5], "int16", low=-999, high=999), c.weight([5, 4], "int16", low=-999, high=999))


@contrib_operator("QGemm")
def quantised_gemm(c, op):
    dtype, by_column, flip_a, flip_b = byte_type(c), c.choice([[], [9]]), c.randint(0, 1), c.randint(0, 1)
    c.allow_flipped_roundings()
    contrib(c, op, *quantised(c, [20, 3] if flip_a else [3, 20], dtype),
            seven_bits(c, [9, 20] if flip_b else [20, 9], "int8"), scale(c, by_column), c.weight(by_column, "int8"),
            optional(c, c.weight([9], "int32", low=-999, high=999)), *(parameters(c, dtype, 0.2) if c.chance() else []),
            transA=flip_a, transB=flip_b, alpha=c.maybe(0.5))


@contrib_operator("QLinearConv")
def quantised_conv(c, op):
    dtype, channels_last = byte_type(c), c.randint(0, 1)
    c.allow_flipped_roundings()
    contrib(c, op, *quantised(c, [2, 5, 6, 3] if channels_last else [2, 3, 5, 6], dtype),
            seven_bits(c, [4, 3, 3, 2], "int8"), scale(c, c.choice([[], [4]])), c.operand(np.int8(0)),
            *parameters(c, dtype, 0.2), optional(c, c.weight([4], "int32", low=-999, high=999)),
            pads=c.maybe([1, 0, 1, 1]), channels_last=channels_last)


@contrib_operator("QuantizeLinear DequantizeLinear")
def conversions(c, op):
    dtype, along = c.choice(["uint8", "int8", "uint16", "int16"]), c.choice([[], [4]])
    x = c.x([3, 4, 2]) if op == "QuantizeLinear" else integers(c, [3, 4, 2], dtype)
    contrib(c, op, x, c.operand(np.full(along, 0.25, "float32")), c.weight(along, dtype), axis=1 if along else None)


@contrib_operator("QLinearAdd QLinearMul QLinearWhere QLinearConcat QLinearSigmoid QLinearLeakyRelu QLinearSoftmax")
def quantised_elementwise(c, op):
    dtype, shape = byte_type(c), c.shape(2, 3, empty=False)
    if op == "QLinearSoftmax":
        # Over a single element, onnxruntime's table overflows, and it gives 0 for 1.
        shape = [max(size, 2) for size in shape]
    x, result = quantised(c, shape, dtype), parameters(c, dtype)
    c.allow_flipped_roundings()
    if op in ("QLinearAdd", "QLinearMul"):
        contrib(c, op, *x, *quantised(c, c.broadcastable(shape), dtype), *result)
    elif op == "QLinearWhere":
        contrib(c, op, c.x(shape, bool), *x, *quantised(c, c.broadcastable(shape), dtype), *result)
    elif op == "QLinearConcat":
        contrib(c, op, *result, *x, *quantised(c, shape, dtype), axis=c.axis(len(shape)))
    elif op == "QLinearSoftmax":
        contrib(c, op, *x, c.operand(np.float32(1 / 256)), c.operand(np.array(np.iinfo(dtype).min, dtype)),
                axis=c.axis(len(shape)), opset=c.choice([11, 13]))
    else:
        contrib(c, op, *x, *result, alpha=c.maybe(0.2) if op == "QLinearLeakyRelu" else None)


@contrib_operator("QLinearAveragePool QLinearGlobalAveragePool")
def quantised_pool(c, op):
    dtype, rank = byte_type(c), c.randint(1, 3)
    window = {"kernel_shape": [c.randint(2, 3) for _ in range(rank)], "strides": c.maybe([2] * rank),
              "pads": c.maybe([1] * 2 * rank, [0] * rank + [1] * rank), "ceil_mode": c.maybe(0, 1),
              "count_include_pad": c.maybe(0, 1)}
    c.allow_flipped_roundings()
    contrib(c, op, *quantised(c, [2, *(c.randint(3, 6) for _ in range(rank + 1))], dtype), *parameters(c, dtype, 0.01),
            channels_last=c.maybe(0, 1), **({} if "Global" in op else window))
