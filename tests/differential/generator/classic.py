"""The ai.onnx.ml domain, and text."""
from .case import chain, operator

TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]


def floats(c, count, **options):
    return c.values([count], **options).tolist()


def labels(c, count, strings_key, integers_key):
    return {strings_key: ["x", "y", "z", "w"][:count]} if c.chance() else {integers_key: [7, 3, 9, 2**40][:count]}


def rows(c, width, **options):
    return c.x([c.randint(1, 9), width], c.choice(["float32", "float32", "float64", "int64"]), **options)


def forest(c, width):
    """The attributes of the nodes, and the (tree, node) of every leaf."""
    modes = c.choice([["LEQ"], ["LT"], ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]])
    nodes = []

    def grow(tree, depth):
        node = {"treeids": tree, "nodeids": sum(other["treeids"] == tree for other in nodes), "modes": "LEAF",
                "featureids": c.randrange(width), "values": float(c.randint(-2, 2)), "truenodeids": 0,
                "falsenodeids": 0, "missing_value_tracks_true": c.randint(0, 1)}
        nodes.append(node)
        if depth < 3 and c.chance(0.7):
            node.update(modes=f"BRANCH_{c.choice(modes)}", truenodeids=grow(tree, depth + 1),
                        falsenodeids=grow(tree, depth + 1))
        return node["nodeids"]

    for tree in range(c.randint(1, 4)):
        grow(tree, 0)
    leaves = [(node["treeids"], node["nodeids"]) for node in nodes if node["modes"] == "LEAF"]
    return {f"nodes_{key}": [node[key] for node in nodes] for key in nodes[0]}, leaves


def leaf_weights(c, prefix, leaves, targets):
    entries = [(*leaf, target, c.uniform(0, 1)) for leaf in leaves for target in range(targets)]
    return {f"{prefix}_{key}": column for key, column in zip(("treeids", "nodeids", "ids", "weights"), zip(*entries))}


@chain(17)
def tree_ensembles(c):
    (nodes, leaves), count = forest(c, 3), c.randint(1, 3)
    x, common = c.x([c.randint(1, 9), 3], extreme=True), {"base_values": c.maybe(floats(c, count, low=0, high=1))}
    if c.chance():
        c.outputs.append(c.node("ai.onnx.ml.TreeEnsembleRegressor", x, **nodes, **common, n_targets=count,
                                **leaf_weights(c, "target", leaves, count),
                                aggregate_function=c.maybe("SUM", "AVERAGE", "MIN", "MAX")))
    else:
        c.outputs += c.node("ai.onnx.ml.TreeEnsembleClassifier", x, **nodes, **leaf_weights(c, "class", leaves, count),
                            base_values=common["base_values"] if count > 2 else None, outputs=2,
                            **(labels(c, count, "classlabels_strings", "classlabels_int64s") if count > 2
                               else {"classlabels_int64s": [0, 1]}),
                            post_transform=c.maybe(*TRANSFORMS) if count > 1 else None)


@chain(17)
def linear_models(c):
    count = c.randint(2, 4)
    line = {"coefficients": c.numbers.standard_normal(3 * count).tolist(), "intercepts": floats(c, count)}
    if c.chance():
        c.outputs.append(c.node("ai.onnx.ml.LinearRegressor", c.x([4, 3]), **line, targets=count))
    else:
        c.outputs += c.node("ai.onnx.ml.LinearClassifier", rows(c, 3), **line, post_transform=c.maybe(*TRANSFORMS),
                            **labels(c, count, "classlabels_strings", "classlabels_ints"), outputs=2)


@chain(17)
def support_vectors(c):
    classes = c.randint(3, 4)
    vectors, pairs = 2 * classes, classes * (classes - 1) // 2
    kernel = {"kernel_type": c.choice(["LINEAR", "POLY", "RBF", "SIGMOID"]), "kernel_params": [0.1, 0.5, 2.0],
              "support_vectors": floats(c, 3 * vectors)}
    if c.chance():
        c.outputs.append(c.node("ai.onnx.ml.SVMRegressor", c.x([4, 3]), **kernel, coefficients=floats(c, vectors),
                                n_supports=vectors, rho=[0.3], one_class=c.maybe(0, 1)))
    else:
        calibration = {"prob_a": floats(c, pairs, low=-1, high=0), "prob_b": floats(c, pairs)} if c.chance() else {}
        c.outputs += c.node("ai.onnx.ml.SVMClassifier", rows(c, 3), **kernel, **calibration, outputs=2,
                            coefficients=floats(c, (classes - 1) * vectors), vectors_per_class=[2] * classes,
                            rho=c.numbers.standard_normal(pairs).tolist(),
                            **labels(c, classes, "classlabels_strings", "classlabels_ints"))


@chain(17)
def preprocessing(c):
    width = c.choice([1, 3])
    op, inputs, attributes = c.choice([
        lambda: ("Scaler", [rows(c, 3)], {"offset": floats(c, width), "scale": floats(c, width)}),
        lambda: ("Normalizer", [rows(c, 3, low=0)], {"norm": c.choice(["MAX", "L1", "L2"])}),
        lambda: ("Binarizer", [c.x([4, 3])], {"threshold": c.maybe(1.0)}),
        lambda: ("Imputer", [c.x([4, 3], extreme=True)],
                 {"imputed_value_floats": floats(c, width), "replaced_value_float": c.maybe(float("nan"), 1.0)}),
        lambda: ("OneHotEncoder", [rows(c, 2)], {"cats_int64s": [2, -1, 0]}),
        lambda: ("ArrayFeatureExtractor", [c.x(c.shape(0, 2, empty=False) + [4], c.choice(["float32", "object"])),
                                           c.x([width], "int64", low=0, high=3)], {}),
        lambda: ("FeatureVectorizer", [c.x([4, 3]), c.x([4, 2])], {"inputdimensions": [width, 2]}),
        lambda: ("LabelEncoder", [c.x(c.shape(), "object")],
                 {"keys_strings": ["a", "", "é€"], "values_int64s": [2**60 + 1, 2, 3], "default_int64": c.maybe(9)}),
        lambda: ("CategoryMapper", [c.x(c.shape(), c.choice(["object", "int64"]))],
                 {"cats_strings": ["a", "b c"], "cats_int64s": [2, -1], "default_string": c.maybe("?")}),
    ])()
    c.outputs.append(c.node(f"ai.onnx.ml.{op}", *inputs, **attributes))


@operator("TfIdfVectorizer")
def n_grams(c):
    shortest = c.randint(1, 2)
    c.emit(c.x([*c.choice([[], [1], [3]]), c.randint(1, 12)], c.choice(["int32", "int64"]), low=0, high=3),
           pool_int64s=[0, 2, 3, 1, 2, 0, 0, 3, 1, 1, 2, 3], ngram_counts=[0, 3, 9],
           ngram_indexes=c.sample(range(7), 7),
           min_gram_length=shortest, max_gram_length=c.randint(shortest, 3), max_skip_count=c.randint(0, 2),
           mode=c.choice(["TF", "IDF", "TFIDF"]), weights=c.maybe(floats(c, 7, low=1)))


@operator("StringConcat")
def string_concat(c):
    shape = c.shape()
    c.emit(c.x(c.broadcastable(shape), "object"), c.x(c.broadcastable(shape), "object"))


@operator("StringSplit")
def string_split(c):
    c.emit(c.x(c.shape(1, empty=False), "object"), delimiter=c.maybe(" ", "a", "€"), maxsplit=c.maybe(1), outputs=2)


@operator("RegexFullMatch")
def regex_full_match(c):
    c.emit(c.x(c.shape(), "object"), pattern=c.choice(["a|b", ".{2}", r"\w\s\w", "[^a]*", "(?i)A", "[[:alpha:]]+"]))
