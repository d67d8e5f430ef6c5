import numpy as np
from onnx import helper

from .case import operator

DOMAINS = {"Acos": (-1, 1), "Asin": (-1, 1), "Tan": (-1, 1), "Acosh": (1, 6)}


@operator("Abs Neg Sign Ceil Floor Round Relu IsNaN Not BitwiseNot Identity Reciprocal Sqrt Exp Log Erf Sigmoid Tanh "
          "Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Softplus Softsign HardSwish Mish")
def unary(c):
    low, high = DOMAINS.get(c.op, (-4, 4))
    dtype = c.dtype(kinds="f" if c.op == "Erf" else "fiubO")
    reach = 1 if c.op in DOMAINS or dtype == np.float16 else c.choice([1, 1, 8])
    c.emit(c.x(c.shape(), dtype, low=low * reach, high=high * reach, extreme=True))


@operator("Elu Celu Selu LeakyRelu HardSigmoid ThresholdedRelu Swish Gelu Shrink IsInf")
def activation(c):
    x = c.x(c.shape(), c.dtype(kinds="f"), extreme=True)
    c.emit(x, alpha=c.maybe(0.25, 2.0), beta=c.maybe(0.125),
           gamma=c.maybe(1.5), approximate=c.maybe("none", "tanh"), bias=c.maybe(1.5), lambd=c.maybe(1.0),
           detect_negative=c.maybe(0, 1), detect_positive=c.maybe(0, 1))


def pair_of_shapes(c):
    shape = c.shape()
    return (c.broadcastable(shape), c.broadcastable(shape)) if c.opset >= 7 else (shape, shape)


@operator("Add Sub Mul And Or Xor BitwiseAnd BitwiseOr BitwiseXor Equal Less Greater LessOrEqual GreaterOrEqual")
def binary(c):
    dtype = c.dtype()
    c.emit(*(c.x(shape, dtype, extreme=True) for shape in pair_of_shapes(c)))


@operator("Div Mod")
def division(c):
    dtype, (left, right) = c.dtype(), pair_of_shapes(c)

    def divisor():
        values = c.values(right, dtype, extreme=c.op == "Div")
        return values if dtype.kind == "f" else np.where(values == 0, dtype.type(3), values)

    c.emit(c.x(left, dtype, low=-40, high=40, extreme=True), c.operand(divisor),
           fmod=1 if dtype.kind == "f" else c.maybe(0, 1))


@operator("Pow")
def power(c):
    base, (left, right) = c.dtype(), pair_of_shapes(c)
    exponent = c.dtype(1, "f" if c.chance() and base.kind == "f" else "iu") if c.opset >= 12 else base
    c.emit(c.x(left, base), c.weight(right, exponent, low=-2 if base.kind == "f" else 0, high=3))


@operator("BitShift")
def bit_shift(c):
    dtype, (left, right) = c.dtype(), pair_of_shapes(c)
    c.emit(c.x(left, dtype, extreme=True), c.x(right, dtype, high=7), direction=c.choice(["LEFT", "RIGHT"]))


@operator("Min Max Sum Mean")
def variadic(c):
    dtype, shape = c.dtype(), c.shape()
    shapes = [c.broadcastable(shape) if c.opset >= 8 else shape for _ in range(c.randint(1, 4))]
    c.emit(*(c.x(each, dtype, extreme=True) for each in shapes))


@operator("PRelu")
def prelu(c):
    dtype, shape = c.dtype(), c.shape()
    c.emit(c.x(shape, dtype), c.weight(c.broadcastable(shape) if c.opset >= 7 else [1] * bool(shape), dtype))


@operator("Where")
def where(c):
    dtype, shape = c.dtype(1), c.shape()
    c.emit(c.x(c.broadcastable(shape), bool), *(c.x(c.broadcastable(shape), dtype, extreme=True) for _ in range(2)))


@operator("Clip")
def clip(c):
    dtype = c.dtype()
    c.emit(c.x(c.shape(), dtype, extreme=dtype.kind != "f" or c.opset >= 11),
           min=c.maybe(lambda: c.values([], dtype, -3, 1)), max=c.maybe(lambda: c.values([], dtype, 0, 3)))


@operator("Cast CastLike")
def cast(c):
    source, target = c.dtype(kinds="fiub"), c.dtype(kinds="fiub", output=True)
    # A float outside the target integer's range has no defined result.
    undefined = source.kind == "f" and target.kind in "iu"
    x = c.x(c.shape(), source, low=0 if undefined and target.kind == "u" else -4, extreme=not undefined)
    code = helper.np_dtype_to_tensor_dtype(target)
    c.emit(x, to=code if c.opset >= 6 else helper.tensor_dtype_to_string(code).split(".")[1],
           target_type=c.x(c.shape(), target) if c.op == "CastLike" else None)


@operator("Dropout")
def dropout(c):
    c.emit(c.x(c.shape(), c.dtype(), extreme=True), ratio=c.maybe(np.float32(0.25)), is_test=1,
           training_mode=c.maybe(np.array(False)), outputs=c.randint(1, 2) if c.opset >= 12 else 1)


def quantisation(c, shape, dtype):
    """A scale and a zero point: for the tensor, along an axis, or in blocks."""
    axis, block, dims = None, None, []
    if shape and c.has("axis") and c.chance(0.7):
        axis = c.axis(len(shape))
        dims = [shape[axis]]
        if c.has("block_size") and c.chance():
            block, dims = c.choice([2, 4]), list(shape)
            dims[axis] = -(-shape[axis] // block)
    zero_point = c.weight(dims, dtype, low=0, high=0 if dtype == np.int32 else 9) if c.chance(0.8) else ""
    scale = c.operand(lambda: np.float32(2) ** c.values(dims, "int8", -5, 1).astype("float32"), 0.7)
    return [scale, zero_point], {"axis": axis, "block_size": block}


@operator("QuantizeLinear")
def quantize(c):
    shape = c.shape()
    operands, attributes = quantisation(c, shape, c.dtype(2))
    c.emit(c.x(shape, low=-9, high=9), *operands, **attributes)


@operator("DequantizeLinear")
def dequantize(c):
    shape, dtype = c.shape(), c.dtype()
    operands, attributes = quantisation(c, shape, dtype)
    c.emit(c.x(shape, dtype, low=-100, high=100), *operands, **attributes)


@operator("DynamicQuantizeLinear")
def dynamic_quantize(c):
    c.emit(c.operand(lambda: c.numbers.normal(c.choice([-4, 0, 4]), 1, c.shape(1, empty=False)).astype("float32")),
           outputs=3)
