import numpy as np

from .case import operator


@operator("ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum "
          "ReduceLogSumExp")
def reduce(c):
    kind = c.op[6:]
    defined_when_empty = kind != "Mean" and (c.opset >= 18 or kind in ("Sum", "Prod", "L1", "L2", "SumSquare"))
    shape, dtype = c.shape(empty=defined_when_empty), c.dtype(kinds="f" if kind.startswith("Log") else "fiub")
    if kind == "SumSquare" and dtype == np.uint32:
        dtype = np.uint64  # Only the reference has uint32, and it widens the result.
    low, high = {"Prod": (-1, 1), "LogSum": (1, 4), "LogSumExp": (-200, 200)}.get(kind, (-4, 4))
    as_input = "axes" not in c.schema.attributes
    c.emit(c.x(shape, dtype, low=low, high=high, extreme=kind in ("Max", "Min") or dtype == np.float32),
           axes=c.maybe(lambda: c.axes(len(shape), 0 if as_input else 1)) if shape else None,
           keepdims=c.maybe(0, 1), noop_with_empty_axes=c.maybe(0, 1))


@operator("ArgMax ArgMin")
def arg_extreme(c):
    shape, dtype = c.shape(1, empty=False), c.dtype()
    c.emit(c.x(shape, dtype, low=-1, high=1, extreme=dtype.kind != "f"), axis=c.maybe(c.axis(len(shape))),
           keepdims=c.maybe(0, 1), select_last_index=c.maybe(0, 1))


@operator("TopK")
def top_k(c):
    shape, dtype = c.shape(1, empty=False), c.dtype()
    axis = c.maybe(c.axis(len(shape)))
    size = shape[-1 if axis is None else axis]
    c.emit(c.x(shape, dtype, extreme=dtype.kind != "f"), k=c.randint(1, size), K=lambda: [c.randint(0, size)],
           axis=axis,
           largest=c.maybe(0, 1), sorted=c.maybe(1), outputs=2)


@operator("CumSum CumProd")
def cumulative(c):
    shape, index_type, reach = c.shape(1), c.dtype(1), 4 if c.op == "CumSum" else 1
    c.emit(c.x(shape, c.dtype(), low=-reach, high=reach), axis=lambda: np.array(c.axis(len(shape)), index_type),
           exclusive=c.maybe(0, 1), reverse=c.maybe(0, 1))


@operator("Softmax LogSoftmax Hardmax")
def softmax(c):
    shape, reach = c.shape(2), c.choice([2, 100])
    c.emit(c.x(shape, c.dtype(), low=-reach, high=reach, extreme=c.op == "Softmax"), axis=c.maybe(c.axis(len(shape))))


@operator("LpNormalization")
def lp_normalization(c):
    shape = c.shape(1)
    c.emit(c.x(shape, c.dtype()), axis=c.maybe(c.axis(len(shape))), p=c.maybe(1, 2))


@operator("MeanVarianceNormalization")
def mean_variance(c):
    c.emit(c.x([c.randint(3, 5) for _ in range(4)]), axes=c.maybe([2, 3], [0, 1, 2, 3], [1, 3]))


@operator("LayerNormalization RMSNormalization")
def layer_norm(c):
    shape, dtype = c.shape(1, empty=False), c.dtype()
    axis = c.maybe(c.axis(len(shape)))
    inner = shape[-1 if axis is None else axis:]
    offset = c.choice([0, 0, 30]) if dtype != np.float16 else 0
    parameters = [c.weight(c.choice([inner, c.broadcastable(inner)]), dtype)
                  for _ in range(c.randint(1, len(c.schema.inputs) - 1))]
    c.emit(c.x(shape, dtype, low=offset - 4, high=offset + 4), *parameters, axis=axis, epsilon=c.maybe(0.01),
           outputs=c.randint(1, len(c.schema.outputs)))


@operator("BatchNormalization")
def batch_norm(c):
    shape, dtype = c.shape(2, 5, empty=False), c.dtype()
    training = c.has("training_mode") and c.chance(0.3)
    parameters = [c.weight(shape[1:2], dtype, low=low) for low in (-4, -4, -4, 1)]
    c.emit(c.x(shape, dtype), *parameters, epsilon=c.maybe(0.1), momentum=c.maybe(0.5), is_test=1,
           consumed_inputs=[0, 0, 0, 1, 1], training_mode=int(training), outputs=3 if training else 1)


@operator("InstanceNormalization GroupNormalization")
def group_norm(c):
    shape, dtype, groups = c.shape(3, 5, empty=False), c.dtype(), c.randint(1, 3)
    shape[1] *= groups
    per_group = c.op == "GroupNormalization" and c.opset < 21
    parameters = [c.weight([groups if per_group else shape[1]], dtype) for _ in range(2)]
    c.emit(c.x(shape, dtype), *parameters, epsilon=c.maybe(0.1), num_groups=groups)


@operator("LRN")
def local_response(c):
    c.emit(c.x(c.shape(4, empty=False)), size=c.choice([1, 3, 5]), alpha=c.maybe(0.5), beta=c.maybe(0.5),
           bias=c.maybe(2.0))


@operator("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(c):
    shape = c.shape(2, empty=False)
    weights = c.maybe(lambda: c.values(shape[1:2], low=1))
    c.emit(c.x(shape), c.x([shape[0], *shape[2:]], c.dtype(1), low=0, high=shape[1] - 1), weight=weights,
           weights=weights, reduction=c.maybe("none", "sum", "mean"), ignore_index=c.maybe(1, -100),
           outputs=c.randint(1, len(c.schema.outputs)))


def matrix_size(c):
    return c.choice([0, 1, 1, 2, 3, 4, 5, 7, 8, 9, 13, 16, 17, 33, 70])


def product_shapes(c):
    batch, (m, k, n) = c.shape(0, 2), (matrix_size(c) for _ in range(3))
    return ([k] if c.chance(0.15) else [*c.broadcastable(batch), m, k],
            [k] if c.chance(0.15) else [*c.choice([[], c.broadcastable(batch)]), k, n])


@operator("MatMul")
def matmul(c):
    dtype, (left, right) = c.dtype(), product_shapes(c)
    c.emit(c.x(left, dtype), c.weight(right, dtype))


@operator("Gemm")
def gemm(c):
    dtype, (m, k, n) = c.dtype(kinds="f"), (matrix_size(c) for _ in range(3))
    flip_a, flip_b = c.maybe(0, 1), c.maybe(0, 1)
    addend = c.weight(c.broadcastable([m, n]), dtype) if c.opset < 11 or c.chance(0.7) else None
    c.emit(c.x([k, m] if flip_a else [m, k], dtype), c.weight([n, k] if flip_b else [k, n], dtype), C=addend,
           transA=flip_a, transB=flip_b, alpha=c.maybe(0.5, -2.0), beta=c.maybe(0.0, 1.0, 0.25), broadcast=1)


def any_bytes(c, shape, dtype, constant):
    return c.x(shape, dtype, constant, low=np.iinfo(dtype).min, high=np.iinfo(dtype).max)


@operator("MatMulInteger")
def matmul_integer(c):
    (left, right), types = product_shapes(c), (c.dtype(0), c.dtype(1))
    columns = right[-1:] if len(right) == 2 and c.chance() else []
    c.emit(any_bytes(c, left, types[0], 0.2), any_bytes(c, right, types[1], 0.7),
           a_zero_point=any_bytes(c, [], types[0], 0.5) if c.chance(0.7) else None,
           b_zero_point=any_bytes(c, columns, types[1], 0.7) if c.chance(0.7) else None)


def quantised(c, shape, dtype, scale, constant, channels=()):
    """Data, scale and zero point. Scales are powers of two, so that requantising is exact in float32."""
    scales = np.float32(scale) * np.float32(2) ** c.values(channels, "int8", 0, 1).astype("float32")
    # The reference adds the result's zero point before it rounds, so an odd one would move ties.
    zero_point = c.randint(0, 20) & (~1 if shape is None else ~0)
    parameters = [c.operand(scales, 0.8), c.operand(np.full(channels, zero_point, dtype), 0.8)]
    return parameters if shape is None else [any_bytes(c, shape, dtype, constant), *parameters]


@operator("QLinearMatMul")
def qlinear_matmul(c):
    (left, right), dtype = product_shapes(c), c.dtype(0)
    c.emit(*quantised(c, left, dtype, 1 / 16, 0.2), *quantised(c, right, c.dtype(3), 1 / 64, 0.7),
           *quantised(c, None, dtype, 1, 0))


@operator("Einsum")
def einsum(c):
    sizes, dtype = {letter: c.choice([1, 2, 3, 5, 9]) for letter in "abcdE"}, c.dtype(kinds="f")
    terms = ["".join(c.choices(list(sizes), k=c.randint(0, 3))) for _ in range(c.randint(1, 3))]
    batch, dots = (c.shape(1, 2, empty=False), "...") if c.chance(0.3) else ([], "")
    letters = sorted(set("".join(terms)))
    result = f" -> {dots}{''.join(c.sample(letters, c.randint(0, len(letters))))}" if c.chance(0.7) else ""
    c.emit(*(c.x(batch + [sizes[letter] for letter in term], dtype, low=-2, high=2) for term in terms),
           equation=",".join(dots + term for term in terms) + result or "->")


@operator("Det")
def determinant(c):
    size, batch = c.randint(1, 4), c.shape(0, 2, empty=False)
    c.emit(c.operand(lambda: c.numbers.standard_normal([*batch, size, size], "float32")))


@operator("DFT")
def dft(c):
    shape, parts = c.shape(2, 3, empty=False), c.randint(1, 2)
    inverse = c.maybe(0, 1)
    c.emit(c.x([*shape, parts], c.dtype(kinds="f")), axis=c.maybe(c.randint(1, len(shape) - 1), -2), inverse=inverse,
           onesided=c.maybe(0, 1) if parts == 1 and not inverse else None, dft_length=c.maybe(c.randint(1, 20)))


@operator("STFT")
def stft(c):
    frame, window = c.randint(2, 12), c.chance()
    c.emit(c.x([c.randint(1, 2), c.randint(12, 40), 1]), frame_step=lambda: c.randint(1, 5), onesided=c.maybe(0, 1),
           window=c.weight([frame]) if window else None, frame_length=c.maybe(frame) if window else frame)


@operator("HannWindow HammingWindow BlackmanWindow")
def window_function(c):
    c.emit(size=lambda: c.randint(3, 12), periodic=c.maybe(0, 1))
