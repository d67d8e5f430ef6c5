"""The builder that recipes draw a model with. It reads each version's schema, so one recipe serves all versions."""
import random

import numpy as np
import onnx
from onnx import helper, numpy_helper

TYPES = {"float": "float32", "double": "float64", "string": "object", "float16": "float16", "bool": "bool",
         **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}}
INT64_MAX, INT64_MIN = 2**63 - 1, -(2**63)

OPERATORS = {}
CHAINS = {}


def operator(names):
    """Registers a recipe for every version of these operators."""
    def register(recipe):
        OPERATORS.update(dict.fromkeys(names.split(), recipe))
        return recipe
    return register


def chain(*opsets):
    """Registers a recipe of several nodes."""
    def register(recipe):
        CHAINS[recipe.__name__] = (recipe, opsets)
        return recipe
    return register


class Case(random.Random):
    def start(self, op, opset):
        self.op, self.opset = op, opset
        self.schema = onnx.defs.get_schema(op, opset) if op in OPERATORS else None
        self.numbers = np.random.default_rng(self.getrandbits(64))
        self.nodes, self.initializers, self.inputs, self.outputs = [], [], [], []
        # A second run through the same program finds whatever was wrongly kept from the first.
        self.data_sets = [{}, {}]
        self.name_count = 0
        self.rounds_inside = False

    def allow_flipped_roundings(self):
        """For an operator that quantises what it has computed in floats, where a last bit can change an integer."""
        self.rounds_inside = True

    def chance(self, probability=0.5):
        return self.random() < probability

    def maybe(self, *choices):
        """One of them, or None to leave the default."""
        return self.choice(choices) if self.chance(0.7) else None

    def has(self, name):
        return name in self.schema.attributes or any(formal.name == name for formal in self.schema.inputs)

    def dtype(self, index=0, kinds="fiubO", output=False):
        """An element type that this version allows for that operand."""
        formal = (self.schema.outputs if output else self.schema.inputs)[index]
        allowed = sorted(TYPES[name[7:-1]] for name in formal.types if name[7:-1] in TYPES)
        allowed = [name for name in allowed if np.dtype(name).kind in kinds]
        return np.dtype("float32" if "float32" in allowed and self.chance() else self.choice(allowed))

    def shape(self, least=0, most=4, empty=True):
        dims = [self.choice([1, 1, 2, 3, 4, 5]) for _ in range(self.randint(least, most))]
        if dims and self.chance(0.3):
            dims[self.randrange(len(dims))] = self.choice([8, 9, 17, 35])
        if dims and empty and self.chance(0.12):
            dims[self.randrange(len(dims))] = 0
        return dims

    def broadcastable(self, shape):
        return [1 if self.chance(0.3) else size for size in shape[self.choice([0, self.randint(0, len(shape))]):]]

    def signed(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.chance() else axis

    def axis(self, rank):
        return self.signed(self.randrange(rank), rank)

    def axes(self, rank, least=1):
        return [self.signed(axis, rank) for axis in self.sample(range(rank), self.randint(min(least, rank), rank))]

    def values(self, shape, dtype="float32", low=-4, high=4, extreme=False):
        """Eighths, so that ties and halves occur. `extreme` adds NaN, infinities and the ends of an integer's range."""
        dtype = np.dtype(dtype)
        if dtype.kind == "O":
            return np.array(self.numbers.choice(["", "a", "b c", "é€"], shape), object)
        if dtype.kind == "b":
            return np.array(self.numbers.random(shape) < 0.5)
        if dtype.kind == "f":
            result = np.array(self.numbers.integers(8 * low, 8 * high + 1, shape) / 8, dtype)
            rare = np.array([np.nan, np.inf, -np.inf, -0.0], dtype)
        else:
            limits = np.iinfo(dtype)
            result = np.array(self.numbers.integers(max(np.ceil(low), limits.min), high + 1, shape), dtype)
            rare = np.array([limits.max, limits.max - 1, limits.min + 1, limits.max // 3], dtype)
        if extreme and self.chance(0.4):
            result = np.where(self.numbers.random(shape) < 0.2, self.numbers.choice(rare, shape), result)
        return np.array(result, dtype)

    def name(self):
        self.name_count += 1
        return f"v{self.choice(':_')}{self.name_count}"

    def stored(self, array, name):
        if array.dtype.kind == "O" or self.chance():
            return numpy_helper.from_array(array, name)
        return helper.make_tensor(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array.ravel())

    def constant(self, value, dtype=None):
        name, array = self.name(), np.asarray(value, dtype)
        if self.opset >= 9 and self.chance(0.3):
            self.nodes.append(helper.make_node("Constant", [], [name], value=self.stored(array, "")))
        else:
            self.initializers.append(self.stored(array, name))
        return name

    def fed(self, arrays):
        name, first = self.name(), arrays[0]
        dims = None
        if first.ndim == arrays[1].ndim and self.chance(0.9):
            known = self.choice([1, 1, 0.5, 0])
            dims = [a if a == b and self.chance(known) else self.maybe(f"{name}_{axis}")
                    for axis, (a, b) in enumerate(zip(first.shape, arrays[1].shape))]
        self.inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(first.dtype), dims))
        for feeds, array in zip(self.data_sets, arrays):
            feeds[name] = array
        return name

    def operand(self, draw, constant=0.5):
        """`draw` is a value, or a function that gives another on each call. Lists hold int64."""
        def array():
            value = draw() if callable(draw) else draw
            return np.asarray(value, np.int64 if isinstance(value, (list, int)) else None)

        return self.constant(array()) if self.chance(constant) else self.fed([array(), array()])

    def x(self, shape, dtype="float32", constant=0.25, **options):
        return self.operand(lambda: self.values(shape, dtype, **options), constant)

    def weight(self, shape, dtype="float32", **options):
        return self.x(shape, dtype, 0.7, **options)

    def node(self, op, *inputs, outputs=None, **attributes):
        names = [self.name() for _ in range(outputs or 1)]
        domain, _, op = op.rpartition(".")
        self.nodes.append(helper.make_node(op, inputs, names, domain=domain))
        for key, value in attributes.items():
            if value is not None:
                kind = onnx.AttributeProto.INTS if isinstance(value, list) and not value else None
                self.nodes[-1].attribute.append(helper.make_attribute(key, value, attr_type=kind))
        return names if outputs else names[0]

    def apply(self, op, *inputs, outputs=None, **named):
        """Each named value becomes an attribute or an input, whichever this version has, or is dropped."""
        schema = onnx.defs.get_schema(op, self.opset)
        formals, inputs, attributes = [formal.name for formal in schema.inputs], list(inputs), {}
        for key, value in named.items():
            if value is not None and key in schema.attributes:
                value = value() if callable(value) else value
                attributes[key] = value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value
            elif value is not None and key in formals:
                inputs += [""] * (formals.index(key) + 1 - len(inputs))
                inputs[formals.index(key)] = value if isinstance(value, str) else self.operand(value, 0.6)
        return self.node(op, *inputs, outputs=outputs, **attributes)

    def emit(self, *inputs, outputs=1, **named):
        """The operator under test, with its results as the graph's."""
        self.outputs += self.apply(self.op, *inputs, outputs=outputs, **named)

    def model(self):
        # With a constant shape this folds, which shows whether inference agrees with evaluation.
        shapes = [self.node("Shape", name) for name in self.outputs if self.chance(0.4)]
        outputs = [onnx.ValueInfoProto(name=name) for name in dict.fromkeys(self.outputs + shapes)]
        graph = helper.make_graph(self.nodes, self.op, self.inputs, outputs, self.initializers)
        opsets = {"": self.opset, "ai.onnx.ml": 3, "com.microsoft": 1}
        return helper.make_model(graph, opset_imports=[helper.make_opsetid(*pair) for pair in opsets.items()],
                                 ir_version=11)
