#include "ops/ml/forest.h"

#include <algorithm>
#include <cmath>

#include "base/work.h"
#include "ir/convert.h"
#include "kernels/ml/forest.h"

namespace onnxlens {
namespace {

using Test = Trees::Test;

uint32_t index_below(int64_t index, int64_t count, const char* what) {
  if (index < 0 || index >= count) reject("{} {} is outside [0, {})", what, index, count);
  return static_cast<uint32_t>(index);
}

/// Peels off the nodes that nothing leads to, and returns them in that order. Any that are left form a cycle.
std::vector<uint32_t> parents_first(const Trees& trees) {
  const int64_t count = std::ssize(trees.nodes);
  std::vector<uint32_t> parents(trees.nodes.size());
  for (const Trees::Node& node : trees.nodes) {
    if (node.test == Test::Leaf) continue;
    for (const int64_t child : {node.if_true, node.if_false}) ++parents[index_below(child, count, "node")];
  }
  std::vector<uint32_t> peeled;
  for (uint32_t i = 0; i < count; ++i) {
    if (parents[i] == 0) peeled.push_back(i);
  }
  for (size_t i = 0; i < peeled.size(); ++i) {
    const Trees::Node& node = trees.nodes[peeled[i]];
    if (node.test == Test::Leaf) continue;
    for (const int64_t child : {node.if_true, node.if_false}) {
      if (--parents[static_cast<size_t>(child)] == 0) peeled.push_back(static_cast<uint32_t>(child));
    }
  }
  if (std::ssize(peeled) != count) reject("a tree has a cycle");
  return peeled;
}

/// The most tests and weights that one row can meet. Trees may share nodes, so this can be far more than there are.
double steps_per_row(const Trees& trees, const std::vector<uint32_t>& order) {
  std::vector<double> steps(trees.nodes.size(), 1);
  for (const Trees::Weight& weight : trees.weights) ++steps[static_cast<size_t>(weight.leaf)];
  for (size_t i = order.size(); i-- > 0;) {
    const Trees::Node& node = trees.nodes[order[i]];
    if (node.test == Test::Leaf) continue;
    steps[order[i]] += std::max(steps[static_cast<size_t>(node.if_true)], steps[static_cast<size_t>(node.if_false)]);
  }
  double total = 0;
  for (const int64_t root : trees.roots) total += steps[static_cast<size_t>(root)];
  return total;
}

/// The threshold for which `<=` means `< bound`.
double just_below(double bound) { return bound == -INFINITY ? NAN : std::nextafter(bound, -INFINITY); }

class TreeEnsemble final : public Op {
 public:
  explicit TreeEnsemble(const Trees& trees)
      : Op(OpKind::Forest, "TreeEnsemble"), averages_(trees.aggregate == ReduceFunction::Mean) {
    const std::vector<uint32_t> order = parents_first(trees);
    if (trees.targets < 1 || trees.targets > INT32_MAX) reject("it has {} targets", trees.targets);
    const int64_t count = std::ssize(trees.nodes);
    forest_.targets = static_cast<size_t>(trees.targets);
    forest_.aggregate = averages_ ? ReduceFunction::Sum : trees.aggregate;
    forest_.nodes.resize(trees.nodes.size());
    for (uint32_t i = 0; i < count; ++i) {
      const Node node = trees.nodes[i].test == Test::Leaf ? Node{0, 0, {i, i}} : branch(trees.nodes[i]);
      forest_.nodes[i] = node;
    }
    for (const Trees::Weight& weight : trees.weights) {
      uint32_t& first = forest_.nodes[index_below(weight.leaf, count, "leaf")].weight;
      forest_.weights.push_back({weight.value, index_below(weight.target, trees.targets, "target"), first});
      first = static_cast<uint32_t>(forest_.weights.size() - 1);
    }
    for (const int64_t root : trees.roots) forest_.roots.push_back(index_below(root, count, "root"));
    steps_per_row_ = steps_per_row(trees, order);
  }

  void infer(Inference& c) const override {
    c.expect_number(0);
    c.expect_rank(0, 2);
    const Dims dims = c.has_rank(0) ? c.dims(0) : Dims::filled(2, kUnknownDim);
    if (is_known(dims[1]) && dims[1] < static_cast<int64_t>(forest_.features)) {
      reject("{} has {} features, but the trees read {}", c.name(0), dims[1], forest_.features);
    }
    c.set(0, ElementType::Float64, {dims[0], static_cast<int64_t>(forest_.targets)});
  }

  void eval(Evaluation& c) const override {
    spend_work(kScalarStep * steps_per_row_ * static_cast<double>(c.output().dims()[0]));
    const Tensor x = converted(c.input(0), ElementType::Float64);
    auto* scores = c.output().data<double>();
    kernels::ml::predict(forest_, x.data<double>(), element_count(x.dims(), 0, 1), element_count(x.dims(), 1), scores);
    if (!averages_ || forest_.roots.empty()) return;
    for (double& score : std::span(scores, c.output().size())) score /= static_cast<double>(forest_.roots.size());
  }

  void describe(Attributes& attributes) const override {
    attributes.add("trees", forest_.roots.size()).add("nodes", forest_.nodes.size());
  }

 private:
  using Node = kernels::ml::Forest::Node;

  uint32_t add(const Node& node) {
    forest_.nodes.push_back(node);
    return static_cast<uint32_t>(forest_.nodes.size() - 1);
  }

  /// Rewrites any test as `<=` on the feature or its negative. That fails for NaN, so the side that NaN takes is the
  /// one for which it fails.
  Node branch(const Trees::Node& node) {
    const uint32_t column = 2 * index_below(node.feature, INT32_MAX, "feature");
    forest_.features = std::max<size_t>(forest_.features, column / 2 + 1);
    const auto yes = static_cast<uint32_t>(node.if_true);
    const auto no = static_cast<uint32_t>(node.if_false);
    if (node.test >= Test::Equal) {
      std::vector<double> set;
      for (const double value : node.values) {
        if (!std::isnan(value)) set.push_back(value);
      }
      std::ranges::sort(set);
      const bool negated = node.test == Test::NotEqual;
      const uint32_t search = negated ? add_search(column, set, no, yes) : add_search(column, set, yes, no);
      return {INFINITY, column, {negated || node.nan_is_true ? yes : no, search}};
    }
    // As `x <= bound` or `x < bound`. When NaN is to pass, test the opposite, with the sides swapped.
    const bool is_upper = node.test <= Test::Less;
    const bool is_strict = node.test == Test::Less || node.test == Test::Greater;
    const bool flips = is_upper == node.nan_is_true;
    const double bound = flips ? -node.values[0] : node.values[0];
    const double threshold = is_strict != node.nan_is_true ? just_below(bound) : bound;
    if (!node.nan_is_true) return {threshold, column + (flips ? 1 : 0), {no, yes}};
    // No number passes a NaN threshold, so all of them pass its opposite.
    return {std::isnan(bound) ? INFINITY : threshold, column + (flips ? 1 : 0), {yes, no}};
  }

  /// A binary search of a sorted set.
  uint32_t add_search(uint32_t column, std::span<const double> set, uint32_t found, uint32_t missing) {
    if (set.empty()) return missing;
    const size_t middle = set.size() / 2;
    const uint32_t below = add_search(column, set.first(middle), found, missing);
    const uint32_t above = add_search(column, set.subspan(middle + 1), found, missing);
    const uint32_t at_most = add({-set[middle], column + 1, {below, found}});
    return add({set[middle], column, {above, at_most}});
  }

  kernels::ml::Forest forest_;
  bool averages_;
  double steps_per_row_ = 0;
};

}  // namespace

OpPtr forest_op(const Trees& trees) { return make_op<TreeEnsemble>(trees); }

}  // namespace onnxlens
