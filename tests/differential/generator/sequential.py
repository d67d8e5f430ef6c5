"""Recurrent cells and attention."""
import numpy as np

from .case import operator


@operator("RNN GRU LSTM")
def recurrent(c):
    gates, activations = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}[c.op]
    direction = c.maybe("forward", "reverse", "bidirectional")
    ways, steps, batch = 1 + (direction == "bidirectional"), c.randint(1, 5), c.randint(1, 3)
    width, hidden = c.choice([1, 3, 9]), c.choice([1, 4, 5, 17])

    def small(*shape):
        return lambda: c.values(shape, low=-1, high=1) / np.float32(2)

    bounded = ["Sigmoid", "Tanh", "Softsign", "HardSigmoid"]
    c.emit(c.x([steps, batch, width]), W=small(ways, gates * hidden, width), R=small(ways, gates * hidden, hidden),
           B=c.maybe(small(ways, 2 * gates * hidden)), P=c.maybe(small(ways, 3 * hidden)),
           sequence_lens=c.maybe(lambda: c.values([batch], "int32", 1, steps)),
           initial_h=c.maybe(small(ways, batch, hidden)), initial_c=c.maybe(small(ways, batch, hidden)),
           hidden_size=hidden, direction=direction, linear_before_reset=c.maybe(0, 1), output_sequence=1,
           clip=0.5 if c.chance(0.2) else None, input_forget=1 if c.chance(0.1) else None,
           activations=c.choices(bounded, k=ways * activations) if c.chance(0.3) else None,
           outputs=c.randint(1, len(c.schema.outputs)))


@operator("Attention")
def attention(c):
    batch, kv_heads, queries, keys = c.randint(1, 2), c.randint(1, 2), c.choice([1, 3, 9]), c.choice([1, 4, 19])
    heads, size, value_size = kv_heads * c.randint(1, 3), c.choice([2, 8, 11]), c.choice([3, 8])
    flat, past = c.chance(), c.choice([None, 2, 7])

    def heads_of(count, length, width):
        return c.x([batch, length, count * width] if flat else [batch, count, length, width], low=-1, high=1)

    def mask():
        dims = [*leading, queries, keys + (past or 0)]
        return c.values(dims) if additive else c.values(dims, bool) | (np.arange(dims[-1]) == 0)

    leading, additive = c.choice([[], [batch, 1], [1, heads], [batch, heads]]), c.chance()
    cache = {"past_key": c.x([batch, kv_heads, past, size]), "past_value": c.x([batch, kv_heads, past, value_size]),
             "outputs": 3} if past else {}
    c.emit(heads_of(heads, queries, size), heads_of(kv_heads, keys, size), heads_of(kv_heads, keys, value_size),
           attn_mask=c.maybe(mask), is_causal=c.maybe(0, 1), scale=c.maybe(0.5), softcap=c.maybe(0.0, 2.0), **cache,
           q_num_heads=heads if flat else None, kv_num_heads=kv_heads if flat else None)


@operator("RotaryEmbedding")
def rotary_embedding(c):
    batch, heads, length, size = c.randint(1, 2), c.randint(1, 3), c.randint(1, 4), c.choice([4, 8, 18])
    flat, rotated, by_position = c.chance(), c.maybe(2, size), c.chance()
    table = [*([9] if by_position else [batch, length]), (rotated or size) // 2]
    c.emit(c.x([batch, length, heads * size] if flat else [batch, heads, length, size]), c.weight(table),
           c.weight(table),
           position_ids=c.x([batch, length], "int64", low=0, high=8) if by_position else None,
           interleaved=c.maybe(0, 1), rotary_embedding_dim=rotated, num_heads=heads if flat else None)


@operator("CausalConvWithState")
def causal_conv(c):
    batch, channels, size = c.randint(1, 2), c.choice([1, 5, 8]), c.randint(1, 4)
    c.emit(c.x([batch, channels, c.randint(1, 6)]), c.weight([channels, 1, size]), activation=c.maybe("none", "silu"),
           bias=c.maybe(lambda: c.values([channels])), past_state=c.maybe(lambda: c.values([batch, channels,
                                                                                            size - 1])),
           outputs=2)
