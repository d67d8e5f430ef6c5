"""onnxruntime's own operators, as its optimiser and quantisers write them."""
import numpy as np

from .case import chain
from .chains import weights


def contrib(c, op, *inputs, outputs=1, **attributes):
    inputs = list(inputs)
    while not inputs[-1]:
        inputs.pop()
    c.outputs += c.node(f"com.microsoft.{op}", *inputs, outputs=outputs, **attributes)


def optional(c, name):
    return name if c.chance() else ""


@chain(17)
def fused_activations_and_norms(c):
    shape = [c.randint(1, 2), c.randint(1, 4), c.choice([3, 8, 21])]
    x, row = c.x(shape), lambda: c.weight(shape[-1:])
    c.choice([
        lambda: contrib(c, "Gelu", x),
        lambda: contrib(c, "BiasGelu", x, row()),
        lambda: contrib(c, "FastGelu", x, optional(c, row())),
        lambda: contrib(c, "QuickGelu", x, alpha=c.maybe(1.0)),
        lambda: contrib(c, "SkipLayerNormalization", x, c.x(c.choice([shape, shape[1:]])), row(), optional(c, row()),
                        optional(c, row()), epsilon=c.maybe(0.1)),
        lambda: contrib(c, "SkipSimplifiedLayerNormalization", x, c.x(shape), row(), optional(c, row()), epsilon=0.1),
        lambda: contrib(c, "FusedMatMul", x, c.weight([5, shape[-1]]), transB=1, alpha=c.maybe(0.5)),
    ])()


@chain(17, 21)
def block_quantised_product(c):
    bits, block, inputs, outputs = c.choice([4, 4, 8]), c.choice([16, 32, 64]), c.choice([16, 40, 96]), c.randint(1, 19)
    blocks = -(-inputs // block)
    zero_points = c.constant(c.values([outputs * -(-blocks * bits // 8)], "uint8", 0, 255))
    contrib(c, "MatMulNBits", c.x([*c.shape(1, 2, empty=False), inputs], constant=0),
            c.constant(c.values([outputs, blocks, block * bits // 8], "uint8", 0, 255)), weights(c, outputs * blocks),
            optional(c, zero_points), "", optional(c, weights(c, outputs)), K=inputs, N=outputs, bits=bits,
            block_size=block)


def padding_mask(c, batch, length):
    lengths = [c.randint(1, length) for _ in range(batch)]
    return optional(c, c.operand(np.int32(c.choice([lengths, np.arange(length) < np.c_[lengths]]))))


@chain(17, 21)
def fused_attention(c):
    batch, length, heads, size = c.randint(1, 2), c.choice([1, 3, 10]), c.randint(1, 3), c.choice([4, 8, 11])
    width = heads * size
    x, common = c.x([batch, length, width], low=-1, high=1), {"num_heads": heads, "scale": c.maybe(0.5)}
    bias = optional(c, c.x([c.choice([1, batch]), heads, length, length]))
    if c.chance():
        contrib(c, "Attention", x, weights(c, width, 3 * width, fan_in=width), weights(c, 3 * width),
                padding_mask(c, batch, length), "", bias, unidirectional=c.maybe(0, 1), **common)
    else:
        contrib(c, "MultiHeadAttention", x, c.x([batch, length, width]), c.x([batch, length, width]),
                optional(c, weights(c, 3 * width)), padding_mask(c, batch, length), bias,
                unidirectional=c.maybe(0, 1), **common)


@chain(17, 21)
def grouped_query_attention(c):
    kv_heads, size, past = c.randint(1, 2), c.choice([16, 32]), c.choice([0, 3, 9])
    heads, length = kv_heads * c.randint(1, 3), c.choice([1, 4])
    batch = 1 if past and length > 1 else c.randint(1, 2)
    widths = [heads * size, kv_heads * size, kv_heads * size]
    packed = c.chance(0.3)
    projections = [c.x([batch, length, width], low=-1, high=1) for width in ([sum(widths)] if packed else widths)]
    rotary = [weights(c, 16, size // 2) for _ in range(2)] if c.chance() else []
    contrib(c, "GroupQueryAttention", *projections, *["", ""] * packed,
            *(c.x([batch, kv_heads, past, size], constant=0) for _ in range(2)),
            c.operand(np.full(batch, past + length - 1, "int32")), c.operand(np.int32(past + length)), *rotary,
            num_heads=heads, kv_num_heads=kv_heads, do_rotary=int(bool(rotary)), rotary_interleaved=c.maybe(0, 1),
            local_window_size=c.maybe(-1, 3), softcap=c.maybe(0.0, 2.0), scale=c.maybe(0.3), outputs=3)
