"""onnxruntime's fused float operators, and those of its operators that are forerunners of standard ones."""
import numpy as np

from .chains import weights
from .contrib_case import contrib, contrib_operator, optional


def rows(c):
    return [c.randint(1, 2), c.randint(1, 4), c.choice([3, 8, 21])]


@contrib_operator("Gelu BiasGelu FastGelu QuickGelu")
def activations(c, op):
    shape = rows(c)
    bias = c.weight(shape[-1:]) if op == "BiasGelu" or op == "FastGelu" and c.chance() else ""
    contrib(c, op, c.x(shape), bias, alpha=c.maybe(1.0) if op == "QuickGelu" else None)


@contrib_operator("SkipLayerNormalization SkipSimplifiedLayerNormalization")
def skip_norms(c, op):
    shape = rows(c)
    addends = [optional(c, c.weight(shape[-1:])) for _ in range(1 if "Simplified" in op else 2)]
    contrib(c, op, c.x(shape), c.x(c.choice([shape, shape[1:], [1, *shape[1:]]])), c.weight(shape[-1:]), *addends,
            epsilon=c.choice([1e-3, 0.1]))


@contrib_operator("EmbedLayerNormalization QEmbedLayerNormalization")
def embeddings(c, op):
    batch, length, width = rows(c)
    dtype, has_segments = c.choice(["uint8", "int8"]), c.chance()

    def ids(most):
        return c.x([batch, length], "int32", low=0, high=most)

    def for_each_table(draw):
        shapes = [[9, width], [5, width], [2, width] if has_segments else None, [width], [width]]
        return [draw(shape) if shape else "" for shape in shapes]

    words, segments, mask = ids(8), ids(1) if has_segments else "", optional(c, ids(1))
    if op.startswith("Q"):
        contrib(c, op, words, segments, *for_each_table(lambda shape: c.x(shape, dtype, 1, low=-99, high=99)), mask,
                *for_each_table(lambda _: c.operand(np.float32(c.uniform(0.01, 0.1)))),
                *for_each_table(lambda _: c.weight([], dtype)), epsilon=0.01, outputs=2)
    else:
        contrib(c, op, words, segments, *for_each_table(lambda shape: weights(c, *shape)), mask,
                optional(c, ids(4)),
                epsilon=0.01, outputs=c.randint(2, 3))


@contrib_operator("FusedMatMul TransposeMatMul")
def fused_matmul(c, op):
    flags = {name: c.randint(0, 1) for name in ["transA", "transB"]}
    moved = c.randint(0, 1) if op == "FusedMatMul" else 0

    def matrices(shape, transposed):
        first, last = shape[::-1] if transposed else shape
        return c.constant(c.values([first, 2, last])) if moved else c.x([2, first, last])

    if moved:
        flags.update(transBatchA=1, transBatchB=1)
    contrib(c, op, matrices([3, 9], flags["transA"]), matrices([9, 5], flags["transB"]), alpha=c.maybe(0.5), **flags)


@contrib_operator("FusedGemm")
def fused_gemm(c, op):
    activation = c.choice("Relu Sigmoid Tanh Softplus Softsign LeakyRelu HardSigmoid Elu Selu Celu ThresholdedRelu "
                          "ScaledTanh ParametricSoftplus".split())
    contrib(c, op, c.x([3, 7]), weights(c, 7, 9, fan_in=7), optional(c, c.weight([9])), alpha=c.maybe(0.5),
            activation=activation, activation_alpha=0.7, activation_beta=0.3, activation_gamma=1.5)


@contrib_operator("FusedConv")
def fused_conv(c, op):
    activation, parameters = c.choice([("Relu", None), ("Tanh", None), ("Sigmoid", None), ("LeakyRelu", [0.2]),
                                       ("Clip", [-1.0, 2.0]), ("HardSigmoid", [0.3, 0.4])])
    contrib(c, op, c.x([2, 3, 5, 6]), weights(c, 4, 3, 3, 3, fan_in=27), optional(c, c.weight([4])),
            optional(c, c.x([2, 4, 5, 6])), pads=[1] * 4, activation=activation, activation_params=parameters)


@contrib_operator("CDist")
def distances(c, op):
    dtype, features = c.choice(["float32", "float64"]), c.choice([1, 4, 19])
    contrib(c, op, c.x([c.randint(1, 5), features], dtype), c.weight([c.choice([1, 3, 18]), features], dtype),
            metric=c.choice(["sqeuclidean", "euclidean"]))


@contrib_operator("Inverse")
def inverse(c, op):
    size, dtype = c.randint(1, 6), c.choice(["float32", "float64"])
    shape = [*c.shape(0, 2, empty=False), size, size]
    # Each row has one large element, in a place that takes pivoting to find.
    dominant = 8 * c.numbers.permutation(np.eye(size, dtype=dtype))
    contrib(c, op, c.operand(lambda: c.values(shape, dtype, -1, 1) + dominant))


@contrib_operator("MurmurHash3")
def murmur_hash(c, op):
    dtype = c.choice(["object", "object", "int32", "uint32", "int64", "float32", "float64"])
    contrib(c, op, c.x(c.shape(1, 2, empty=False), dtype), seed=c.maybe(0, 42, -1), positive=c.choice([0, 1]))


@contrib_operator("DynamicTimeWarping")
def time_warping(c, op):
    contrib(c, op, c.x([*[1] * c.randint(0, 1), c.randint(1, 6), c.randint(1, 9)], low=0, high=c.choice([0.25, 4])))


@contrib_operator("UnfoldTensor")
def unfold(c, op):
    shape = c.shape(1, 3, empty=False)
    axis = c.axis(len(shape))
    contrib(c, op, c.x(shape, c.choice(["float32", "int64"])), dim=axis, size=c.randint(1, shape[axis]),
            step=c.maybe(1, 2, 3))


@contrib_operator("NhwcMaxPool")
def channels_last_max_pool(c, op):
    contrib(c, op, c.x([2, 7, 6, c.choice([3, 17])], c.choice(["uint8", "int8"]), low=-99, high=99),
            kernel_shape=[c.randint(2, 3), 2], strides=c.maybe([2, 1]), pads=c.maybe([1, 0, 1, 1]),
            ceil_mode=c.maybe(0, 1))


@contrib_operator("GridSample")
def grid_sample(c, op):
    grid = c.operand(lambda: c.numbers.uniform(-1.2, 1.2, [2, 3, 4, 2]).astype("float32"))
    contrib(c, op, c.x([2, 3, 5, 4]), grid, mode=c.maybe("bilinear", "nearest", "bicubic"),
            padding_mode=c.maybe("zeros", "border", "reflection"), align_corners=c.maybe(0, 1))


@contrib_operator("ExpandDims GatherND Pad Range Trilu Unique")
def forerunners(c, op):
    x = c.x([3, 4, 5])
    {
        "ExpandDims": lambda: contrib(c, op, x, c.operand(np.int32(c.randint(-4, 3)))),
        "GatherND": lambda: contrib(c, op, x, c.x([4, c.randint(1, 3)], c.choice(["int32", "int64"]), low=0, high=2)),
        "Pad": lambda: contrib(c, op, x, c.operand(c.values(c.choice([[6], [1, 6]]), "int64", 0, 2)),
                               optional(c, c.x([1])), mode=c.maybe("constant", "reflect", "edge")),
        "Range": lambda: contrib(c, op, c.x([], "int32", high=0), c.x([], "int32", low=0),
                                 optional(c, c.operand(np.int32(2)))),
        "Trilu": lambda: contrib(c, op, x, optional(c, c.x([], "int64")), upper=c.maybe(0, 1)),
        "Unique": lambda: contrib(c, op, c.x([12], low=0, high=1), outputs=3),
    }[op]()


@contrib_operator("Tokenizer")
def tokenizer(c, op):
    how = c.choice([{"separators": [" "]}, {"separators": [""]}, {"tokenexp": "[a-c]+"}])
    contrib(c, op, c.operand(np.array(c.choices(["a", "b c", "ab  c€"], k=3), object)), mark=c.randint(0, 1),
            mincharnum=1, pad_value="#", **how)
