// Ensembles of decision trees, in ONNX's two encodings.
#include <algorithm>
#include <cmath>

#include "ir/convert.h"
#include "onnx/converters/ml_common.h"
#include "ops/ml/forest.h"
#include "ops/ml/vocabulary.h"

namespace onnxlens::onnx {
namespace {

using Test = Trees::Test;

constexpr ReduceFunction kAggregates[] = {ReduceFunction::Mean, ReduceFunction::Sum, ReduceFunction::Min,
                                          ReduceFunction::Max};

void expect_count(const std::string& name, size_t found, size_t wanted) {
  if (found != wanted) reject("{} has {} entries, but must have {}", name, found, wanted);
}

Dims int_column(OnnxNode& node, const std::string& name, size_t count) {
  Dims values = node.get_ints(name.c_str(), {});
  expect_count(name, values.size(), count);
  return values;
}

Tensor doubles(OnnxNode& node, const std::string& name) {
  if (!node.has(name.c_str())) return {ElementType::Float64, {0}};
  const Tensor values = converted(node.get_tensor(name.c_str())->load(), ElementType::Float64);
  return values.reshaped({static_cast<int64_t>(values.size())});
}

/// The older operators hold each list of numbers as floats, or for more precision, as a tensor.
Tensor older_doubles(OnnxNode& node, const std::string& name) {
  const Tensor precise = doubles(node, name + "_as_tensor");
  const Tensor floats = converted(float_list(node, name.c_str()), ElementType::Float64);
  return precise.size() > 0 ? precise : floats;
}

/// What both encodings say alike of their nodes, which then refer to `thresholds`.
Trees common_nodes(OnnxNode& node, const Tensor& thresholds) {
  node.ignore("nodes_hitrates");  // A hint for speed.
  node.ignore("nodes_hitrates_as_tensor");
  const size_t count = thresholds.size();
  const Dims features = int_column(node, "nodes_featureids", count);
  const Dims if_true = int_column(node, "nodes_truenodeids", count);
  const Dims if_false = int_column(node, "nodes_falsenodeids", count);
  const Dims missing = node.get_ints("nodes_missing_value_tracks_true", {});
  if (!missing.empty()) expect_count("nodes_missing_value_tracks_true", missing.size(), count);
  Trees trees;
  trees.nodes.resize(count);
  for (size_t i = 0; i < count; ++i) {
    trees.nodes[i] = {.nan_is_true = !missing.empty() && missing[i] != 0,
                      .feature = features[i],
                      .values = {thresholds.data<double>() + i, 1},
                      .if_true = if_true[i],
                      .if_false = if_false[i]};
  }
  return trees;
}

size_t numbered_choice(const char* name, double number, size_t count) {
  if (!(number >= 0 && number < static_cast<double>(count)))
    reject("{} holds {}, which is outside [0, {})", name, number, count);
  return static_cast<size_t>(number);
}

void tree_ensemble(OnnxNode& node) {
  const Tensor splits = doubles(node, "nodes_splits");
  const Tensor modes = doubles(node, "nodes_modes");
  const Tensor members = doubles(node, "membership_values");
  const Tensor weights = doubles(node, "leaf_weights");
  const size_t branches = splits.size();
  expect_count("nodes_modes", modes.size(), branches);
  const Dims true_is_leaf = int_column(node, "nodes_trueleafs", branches);
  const Dims false_is_leaf = int_column(node, "nodes_falseleafs", branches);
  const Dims targets = int_column(node, "leaf_targetids", weights.size());

  // The leaves go after the branches.
  const auto place = [&](int64_t index, int64_t is_leaf) {
    const size_t count = is_leaf ? weights.size() : branches;
    return (is_leaf ? branches : 0) + numbered_choice("a branch", static_cast<double>(index), count);
  };
  Trees trees = common_nodes(node, splits);
  std::span<const double> sets(members.data<double>(), members.size());
  for (size_t i = 0; i < branches; ++i) {
    Trees::Node& branch = trees.nodes[i];
    branch.test =
        static_cast<Test>(numbered_choice("nodes_modes", modes.data<double>()[i], static_cast<size_t>(Test::Leaf)));
    branch.if_true = static_cast<int64_t>(place(branch.if_true, true_is_leaf[i]));
    branch.if_false = static_cast<int64_t>(place(branch.if_false, false_is_leaf[i]));
    if (branch.test != Test::Member) continue;
    if (sets.empty()) reject("membership_values has fewer sets than there are nodes that test for membership");
    branch.values = {sets.begin(), std::ranges::find_if(sets, [](double value) { return std::isnan(value); })};
    sets = sets.subspan(std::min(branch.values.size() + 1, sets.size()));
  }
  trees.nodes.resize(branches + weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    trees.weights.push_back({static_cast<int64_t>(branches + i), targets[i], weights.data<double>()[i]});
  }
  trees.roots = node.get_ints("tree_roots");
  trees.targets = node.get_int("n_targets", 1);
  const auto choice = [&](const char* name, int64_t fallback, size_t count) {
    return numbered_choice(name, static_cast<double>(node.get_int(name, fallback)), count);
  };
  trees.aggregate = kAggregates[choice("aggregate_function", 1, std::size(kAggregates))];
  const auto transform =
      static_cast<PostTransform>(choice("post_transform", 0, static_cast<size_t>(PostTransform::Probit) + 1));
  const Expr x = feature_rows(node);
  node.set_output(post_transformed(x.then(forest_op(trees)), transform).cast_like(x));
}

/// The older operators name a node by its tree and an id within it. This packs each such pair into one key.
Tensor node_keys(const Dims& tree_ids, const Dims& node_ids) {
  Tensor keys(ElementType::Int64, {std::ssize(tree_ids)});
  for (size_t i = 0; i < keys.size(); ++i) {
    if (static_cast<int32_t>(tree_ids[i]) != tree_ids[i] || static_cast<int32_t>(node_ids[i]) != node_ids[i]) {
      reject("node {} of tree {} is out of range", node_ids[i], tree_ids[i]);
    }
    keys.data<int64_t>()[i] = tree_ids[i] * (int64_t{1} << 32) + static_cast<uint32_t>(node_ids[i]);
  }
  return keys;
}

Test test_named(const std::string& mode) {
  static constexpr const char* kNames[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                           "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  if (mode == "LEAF") return Test::Leaf;
  const auto* found = std::ranges::find(kNames, mode);
  if (found == std::end(kNames)) reject("nodes_modes holds the unknown mode {q}", mode);
  return static_cast<Test>(found - kNames);
}

/// `prefix` begins the names of the leaves' attributes.
Trees older_trees(OnnxNode& node, const Tensor& thresholds, const std::string& prefix) {
  const size_t count = thresholds.size();
  Trees trees = common_nodes(node, thresholds);
  const std::vector<std::string> modes = node.get_strings("nodes_modes");
  expect_count("nodes_modes", modes.size(), count);
  const Dims tree_ids = int_column(node, "nodes_treeids", count);
  const Vocabulary places(node_keys(tree_ids, int_column(node, "nodes_nodeids", count)));
  const auto find = [&](const Dims& in_trees, const std::string& name) {
    return ints_of(places.find(node_keys(in_trees, int_column(node, name, in_trees.size()))));
  };
  const Dims if_true = find(tree_ids, "nodes_truenodeids");
  const Dims if_false = find(tree_ids, "nodes_falsenodeids");
  Dims is_child = Dims::filled(count, 0);
  for (size_t i = 0; i < count; ++i) {
    Trees::Node& branch = trees.nodes[i];
    branch.test = test_named(modes[i]);
    if (branch.test == Test::Leaf) continue;
    if (std::max(if_true[i], if_false[i]) == places.size()) {
      reject("tree {} has no node {}", tree_ids[i], if_true[i] == places.size() ? branch.if_true : branch.if_false);
    }
    branch.if_true = if_true[i];
    branch.if_false = if_false[i];
    is_child.data()[if_true[i]] = is_child.data()[if_false[i]] = 1;
  }
  // A tree's root is its first node that is no other's child.
  const Dims tree_of = ints_of(Vocabulary(Tensor::of_ints(tree_ids)).find(Tensor::of_ints(tree_ids)));
  Dims has_root = Dims::filled(count, 0);
  for (size_t i = 0; i < count; ++i) {
    if (!is_child[i] && !std::exchange(has_root.data()[tree_of[i]], 1)) trees.roots.push_back(static_cast<int64_t>(i));
  }

  const Tensor weights = older_doubles(node, prefix + "_weights");
  const Dims targets = int_column(node, prefix + "_ids", weights.size());
  const Dims leaves = find(int_column(node, prefix + "_treeids", weights.size()), prefix + "_nodeids");
  for (size_t i = 0; i < weights.size(); ++i) {
    if (leaves[i] == places.size()) reject("weight {} is for a node that its tree does not have", i);
    trees.weights.push_back({leaves[i], targets[i], weights.data<double>()[i]});
  }
  return trees;
}

Expr older_scores(OnnxNode& node, const Trees& trees, const Tensor& base) {
  if (base.size() > 1) expect_count("base_values", base.size(), static_cast<size_t>(trees.targets));
  const Expr scores = feature_rows(node).then(forest_op(trees));
  return (base.size() == 0 ? scores : scores + constant_expr(node, base)).cast(ElementType::Float32);
}

void tree_regressor(OnnxNode& node) {
  const Tensor thresholds = older_doubles(node, "nodes_values");
  Trees trees = older_trees(node, thresholds, "target");
  trees.targets = node.get_int("n_targets", 1);
  trees.aggregate = kAggregates[node.get_choice("aggregate_function", {"AVERAGE", "SUM", "MIN", "MAX"}, "SUM")];
  node.set_output(
      post_transformed(older_scores(node, trees, older_doubles(node, "base_values")), get_post_transform(node)));
}

void tree_classifier(OnnxNode& node) {
  const Tensor labels = ints_or_strings(node, "classlabels_int64s", "classlabels_strings");
  const PostTransform transform = get_post_transform(node);
  const Tensor thresholds = older_doubles(node, "nodes_values");
  const Tensor base = older_doubles(node, "base_values");
  Trees trees = older_trees(node, thresholds, "class");
  const auto is_for_first = [](const Trees::Weight& weight) { return weight.target == 0; };
  const bool has_one_score = std::ranges::all_of(trees.weights, is_for_first);
  if (labels.size() != 2 || !has_one_score) {
    trees.targets = labels.dims()[0];
    const bool scores_both = labels.size() == 2 && base.size() == 0 && std::ranges::any_of(trees.weights, is_for_first);
    const Expr scores = older_scores(node, trees, base);
    if (scores_both &&
        node.site().differs("of two scored classes, onnxruntime picks the second if its score is positive"))
      return set_classes(node, labels, binary_winners(scores.slice(1, 1, 2), 0), scores, transform);
    return classify(node, labels, scores, transform);
  }
  // Exporters give a binary classifier one score, which is for the second class though it is filed under the first.
  // Boosting makes it a margin, and a forest a probability.
  const bool has_negative =
      std::ranges::any_of(trees.weights, [](const Trees::Weight& weight) { return weight.value < 0; });
  const bool is_margin = transform != PostTransform::Probit && (has_negative || transform != PostTransform::None);
  const Expr score = older_scores(node, trees, base.size() == 2 ? base.row(0) : base);
  set_classes(node, labels, binary_winners(score, is_margin ? 0 : 0.5), binary_scores(node, score, is_margin),
              transform);
}

constexpr Converter kConverters[] = {
    {"TreeEnsemble", {5}, tree_ensemble, 0, Domain::Ml},
    {"TreeEnsembleClassifier", {1, 3, 5}, tree_classifier, 0, Domain::Ml},
    {"TreeEnsembleRegressor", {1, 3, 5}, tree_regressor, 0, Domain::Ml},
};

}  // namespace

Converters ml_trees_converters() { return kConverters; }

}  // namespace onnxlens::onnx
