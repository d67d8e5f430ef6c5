"""onnxruntime's attention operators and rotary embeddings."""
import numpy as np

from .chains import weights
from .contrib_case import apply_contrib, contrib, contrib_operator, optional


def small(c, *shape):
    return c.x(shape, low=-1, high=1)


def padding_mask(c, batch, queries, keys):
    """In any of its forms. Every query keeps the first key, since a row without one is all rounding error."""
    lengths = [c.randint(1, keys) for _ in range(batch)]
    by_query = c.values([batch, queries, keys], bool) | (np.arange(keys) == 0)
    return optional(c, c.operand(np.int32(c.choice([lengths, np.arange(keys) < np.c_[lengths], by_query]))))


def score_bias(c, batch, heads, queries, keys):
    return optional(c, c.x([c.choice([1, batch]), c.choice([1, heads]), queries, keys]))


def draw_sizes(c):
    """The batch, the queries, the heads and the size of one."""
    return c.randint(1, 2), c.choice([1, 3, 10]), c.randint(1, 3), c.choice([4, 8, 11])


@contrib_operator("Attention QAttention")
def projected_attention(c, op):
    batch, length, heads, size = draw_sizes(c)
    width, past = heads * size, c.choice([0, 0, 5])
    mask, bias = padding_mask(c, batch, length, past + length), weights(c, 3 * width)
    cache = small(c, 2, batch, heads, past, size) if past else ""
    common = {"num_heads": heads, "scale": c.maybe(0.5), "unidirectional": c.maybe(0, 1), "outputs": 1 + bool(past),
              "mask_filter_value": c.maybe(-2.0)}
    if op == "Attention":
        return contrib(c, op, small(c, batch, length, width), weights(c, width, 3 * width, fan_in=width), bias, mask,
                       cache, "" if past else score_bias(c, batch, heads, length, length), **common)
    dtype, columns = c.choice(["uint8", "int8"]), c.choice([[], [3 * width]])
    contrib(c, op, c.x([batch, length, width], "uint8", low=0, high=255),
            c.weight([width, 3 * width], dtype, low=-60, high=60), bias, c.operand(np.float32(0.004)),
            c.operand(c.values(columns, low=1, high=2) / np.float32(300)), mask, c.x([], "uint8", low=99, high=150),
            c.weight(columns, dtype), cache, **common)


@contrib_operator("MultiHeadAttention")
def multi_head_attention(c, op):
    batch, length, heads, size = draw_sizes(c)
    width, form = heads * size, c.choice(["cross", "cached cross", "past"])
    past, added = (c.randint(1, 5), length) if form == "past" else (0, c.choice([length, 6]))
    shape = [batch, heads, added, size] if form == "cached cross" else [batch, added, width]
    contrib(c, op, small(c, batch, length, width), c.x(shape), c.x(shape), optional(c, weights(c, 3 * width)),
            padding_mask(c, batch, length, past + added), score_bias(c, batch, heads, length, past + added),
            *(small(c, batch, heads, past, size) if past else "" for _ in range(2)), num_heads=heads,
            scale=c.maybe(0.5), unidirectional=c.maybe(0, 1), outputs=3 if past else 1)


@contrib_operator("DecoderMaskedMultiHeadAttention MultiHeadAttention.buffer")
def attention_in_a_buffer(c, op):
    """With a cache of fixed size, as Whisper's decoder has in a beam search."""
    is_decoder = op.startswith("Decoder")
    batch, length, heads, size = draw_sizes(c)
    beams, past, capacity = c.randint(1, 3), c.randint(1, 4), 16
    entries, length = batch * beams, 1 if is_decoder else length
    projections = [small(c, entries, length, heads * size) for _ in range(3)]
    cache = [*(small(c, entries, heads, capacity, size) for _ in range(2)), c.operand(np.int32([past]))]
    sources = c.x([batch, beams, capacity], "int32", low=0, high=beams - 1) if beams > 1 else ""
    bias = optional(c, weights(c, 3 * heads * size))
    if is_decoder:
        contrib(c, op, *projections, "", "", *cache, c.operand(np.int32([beams])), sources, bias, num_heads=heads,
                past_present_share_buffer=1, scale=c.maybe(0.5), outputs=3)
    else:
        contrib(c, "MultiHeadAttention", *projections, bias, "", "", *cache, sources, num_heads=heads,
                unidirectional=c.maybe(0, 1), outputs=3)


@contrib_operator("GroupQueryAttention GroupQueryAttention.sliding GroupQueryAttention.quantised")
def grouped_query_attention(c, name):
    op, _, form = name.partition(".")
    kv_heads, size, past = c.randint(1, 2), c.choice([16, 32]), c.choice([0, 3, 9])
    heads, length, window = kv_heads * c.randint(1, 3), c.choice([1, 4]), c.maybe(-1, 3)
    batch, total = 1 if past and length > 1 else c.randint(1, 2), past + length
    stored, attributes = past, {}
    cache_type, cache_width, scales = "float32", size, ["", ""]
    if form == "sliding":
        window, stored = 3, c.randint(3, 6)
        attributes = {"sliding_window_cache": 1}
    if form == "quantised":
        bits, kind = c.choice([4, 8]), c.choice(["PER_TENSOR", "PER_CHANNEL"])
        cache_type, cache_width = "int8" if bits == 8 else "uint8", size * bits // 8
        # Dividing by a power of two is exact, so no rounding can flip.
        shape = [1] if kind == "PER_TENSOR" else [1, kv_heads, 1, size]
        scales = [c.constant(2.0 ** c.values(shape, "int32", -4, -2), "float32") for _ in range(2)]
        attributes = {"k_quant_type": kind, "v_quant_type": kind, "kv_cache_bit_width": bits}
    widths = [heads * size, kv_heads * size, kv_heads * size]
    projections = [small(c, batch, length, sum(widths)), "", ""]
    if c.chance(0.7):
        borrows_keys = not form and past >= length and c.chance(0.2)
        projections = [small(c, batch, 0 if index and borrows_keys else length, width)
                       for index, width in enumerate(widths)]
        total = past if borrows_keys else total
    rotates = c.chance()
    rotary = [c.weight([32, size // 2], low=-1, high=1) if rotates else "" for _ in range(2)]
    positions = optional(c, c.x([batch, length], "int64", low=0, high=20)) if rotates else ""
    result, *present = apply_contrib(
        c, op, *projections, *(c.x([batch, kv_heads, stored, cache_width], cache_type, constant=0) for _ in range(2)),
        c.operand(np.full(batch, total - 1, "int32")), c.operand(np.int32(total)), *rotary, positions,
        score_bias(c, batch, heads, length, total), optional(c, c.weight([heads])), *scales, num_heads=heads,
        kv_num_heads=kv_heads, do_rotary=int(rotates), rotary_interleaved=c.maybe(0, 1), local_window_size=window,
        softcap=c.maybe(0.0, 2.0), scale=c.maybe(0.3), smooth_softmax=c.maybe(0, 1), outputs=3, **attributes)
    if form == "sliding":
        # What the cache holds beyond its tokens is unspecified.
        dropped_at_once = stored - window + 1
        kept = total + dropped_at_once * (min(stored - total, 0) // dropped_at_once)
        present = [c.apply("Slice", cache, starts=[0], ends=[kept], axes=[2]) for cache in present]
    c.outputs += [result, *present]


@contrib_operator("RotaryEmbedding MRotaryEmbedding")
def rotary_embedding(c, op):
    batch, length, heads, size = c.randint(1, 2), c.randint(1, 4), c.randint(1, 3), c.choice([8, 20])
    rotated = c.maybe(6, size)
    columns = (rotated or size) // 2
    x = c.x([batch, length, heads * size] if c.chance() else [batch, heads, length, size])
    attributes = {"interleaved": c.maybe(0, 1), "rotary_embedding_dim": rotated, "scale": c.maybe(0.5),
                  "num_heads": heads if rotated or op.startswith("M") else c.maybe(heads),
                  "is_packed_batching": c.maybe(0, 1)}
    if op == "RotaryEmbedding":
        columns, positions = c.choice([columns, size // 2]), c.choice([[batch, length], [1]])
    else:
        cuts = sorted(c.choices(range(columns + 1), k=2))
        attributes.update(mrope_section=np.diff([0, *cuts, columns]).tolist(), mrope_layout=c.maybe(0, 1))
        positions = [3, batch, length]
    contrib(c, op, x, c.x(positions, "int64", low=0, high=8), c.weight([13, columns]), c.weight([13, columns]),
            **attributes)
