"""What the recipes for onnxruntime's own operators share."""
from .case import CHAINS

PREFIX = "microsoft."


def contrib_operator(names):
    """Registers a recipe under `microsoft.Name` for each of these operators. It is given the plain name."""
    def register(recipe):
        for name in names.split():
            CHAINS[PREFIX + name] = (lambda c, name=name: recipe(c, name), (21,))
        return recipe
    return register


def apply_contrib(c, op, *inputs, outputs=1, **attributes):
    inputs = list(inputs)
    while not inputs[-1]:
        inputs.pop()
    return c.node(f"com.microsoft.{op}", *inputs, outputs=outputs, **attributes)


def contrib(c, op, *inputs, **named):
    """The operator under test, with its results as the graph's."""
    c.outputs += apply_contrib(c, op, *inputs, **named)


def optional(c, name):
    return name if c.chance() else ""
