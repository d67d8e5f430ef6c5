"""onnxruntime's mixtures of experts, and its layers that carry a state of fixed size."""
import numpy as np

from .chains import weights
from .contrib_case import contrib, contrib_operator, optional


@contrib_operator("MoE QMoE")
def mixture_of_experts(c, op):
    experts, tokens = c.choice([2, 5]), c.choice([[1], [7], [2, 3]])
    activation, bits = c.choice(["relu", "gelu", "silu", "identity", "swiglu", "swiglu"]), c.choice([2, 4, 4, 8])
    block = c.choice([None, 16, 32]) if op == "QMoE" else None
    hidden, inner = c.choices([64, 128] if block else [8, 24, 32], k=2)
    layers = [(inner * (2 if activation == "swiglu" else 1), hidden), (hidden, inner)]
    # Logits in eighths often tie.
    inputs = [c.x([*tokens, hidden], low=-1, high=1), c.x([np.prod(tokens), experts], low=-1, high=1)]
    attributes = {"k": c.randint(1, 2), "activation_type": activation, "swiglu_fusion": int(activation == "swiglu"),
                  "normalize_routing_weights": c.maybe(0, 1), "activation_alpha": c.maybe(1.7),
                  "activation_beta": c.maybe(1.0), "swiglu_limit": c.maybe(0.5), "use_sparse_mixer": c.maybe(0)}
    if op == "MoE":
        for columns, depth in layers:
            inputs += [c.operand(lambda: c.values([experts, columns, depth], low=-1, high=1) / np.float32(2), 0.7),
                       optional(c, c.weight([experts, columns]))]
        return contrib(c, op, *inputs, **attributes)

    def packed(*shape):
        return c.weight([*shape[:-1], -(-shape[-1] * bits // 8)], "uint8", low=0, high=255)

    zero_points = []
    for columns, depth in layers:
        scales = [experts, columns, depth // block] if block else [experts, columns]
        inputs += [packed(experts, columns, depth), weights(c, *scales, fan_in=depth * 4**bits / 8),
                   optional(c, c.weight([experts, columns]))]
        zero_points.append(packed(*scales))
    if block and bits != 4:
        # For these, onnxruntime has only kernels that round the data.
        c.allow_flipped_roundings()
    contrib(c, op, *inputs, "", "", "", *(zero_points if c.chance() else ["", ""]), "",
            optional(c, c.x([np.prod(tokens), experts], low=1, high=2)), expert_weight_bits=bits, block_size=block,
            **attributes)


@contrib_operator("LinearAttention")
def linear_attention(c, op):
    batch, steps, depth, value_depth = c.randint(1, 2), c.choice([1, 5]), c.choice([3, 8]), c.choice([4, 9, 38])
    query_heads, key_heads, heads = c.choice([(1, 1, 1), (2, 2, 2), (4, 2, 2), (2, 2, 4), (4, 1, 2), (1, 2, 4)])
    rule = c.choice(["linear", "gated", "delta", "gated_delta"])

    def tokens(width, low=-0.5, high=0.5):
        return c.x([batch, steps, width], low=low, high=high)

    contrib(c, op, tokens(query_heads * depth), tokens(key_heads * depth), tokens(heads * value_depth),
            optional(c, c.x([batch, heads, depth, value_depth])),
            tokens(heads * c.choice([1, depth]), -2, 0) if "gated" in rule or c.chance(0.2) else "",
            tokens(c.choice([1, heads]), 0, 1) if "delta" in rule or c.chance(0.2) else "", q_num_heads=query_heads,
            kv_num_heads=heads, update_rule=rule, scale=c.maybe(0.5), chunk_size=c.maybe(16), state_window=c.maybe(0),
            outputs=2)


@contrib_operator("CausalConvWithState")
def causal_conv(c, op):
    batch, size, dilation, channels_last = c.randint(1, 2), c.randint(1, 4), c.maybe(1, 2), c.maybe(0, 1)
    channels = c.choice([[1], [5], [2, 4]]) if channels_last else [c.choice([1, 5, 8])]

    def over(length):
        return c.x([batch, length, *channels] if channels_last else [batch, *channels, length])

    count = np.prod(channels)
    contrib(c, op, over(c.randint(1, 6)), c.weight([count, 1, size]), optional(c, c.weight([count])),
            optional(c, over((size - 1) * (dilation or 1))), activation=c.maybe("none", "silu"), dilation=dilation,
            channels_last=channels_last, ndim=c.maybe(1), outputs=2)


@contrib_operator("GatedAdd GatedRMSNorm LinearAttentionGate")
def gates(c, op):
    size, dtype = c.choice([3, 8]), c.choice(["float32", "float32", "float16"])
    shape = [c.randint(1, 2), c.randint(1, 3), size * c.randint(1, 3)]
    x, other = c.x(shape, dtype), c.x(shape, dtype)
    if op == "GatedAdd":
        contrib(c, op, x, other, c.x([*shape[:2], 1], dtype))
    elif op == "GatedRMSNorm":
        contrib(c, op, x, c.weight([size], dtype), other, epsilon=c.maybe(0.1),
                activation=c.maybe("silu", "swish", "sigmoid"))
    else:
        rates = optional(c, other)
        contrib(c, op, x, c.weight(shape[2:]), c.weight(shape[2:]), rates, outputs=1 + bool(rates))
