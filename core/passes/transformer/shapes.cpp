#include <algorithm>
#include <unordered_map>

#include "ir/convert.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/shape/movement.h"
#include "ops/shape/view.h"
#include "passes/rewrite/match.h"
#include "passes/transformer/rules.h"

namespace onnxlens {
namespace {

constexpr int kMostStepsFromProduct = 4;
constexpr int kMostBroadcasts = 8;

/// Whether it is a product of two activations, or a few elementwise steps from one: what attention is made of.
bool is_near_product(const Value* value, int steps = kMostStepsFromProduct) {
  const Node* node = value ? value->producer : nullptr;
  if (node && node->as<MatMul>()) return node->inputs.size() == 2 && !node->input(1)->constant;
  return node && steps > 0 && node->op->has(Op::kElementwise) &&
         std::ranges::any_of(node->inputs, [&](const Value* input) { return is_near_product(input, steps - 1); });
}

/// The sizes that were broadcast to give this axis of such a value, or none.
Dims broadcast_sources(const Value* value, size_t axis) {
  if (!is_near_product(value)) return {};
  const size_t from_end = value->type.dims.size() - axis;
  const bool is_product = value->producer->as<MatMul>();
  Dims sizes;
  for (const Value* input : value->producer->inputs) {
    const Dims& dims = input ? input->type.dims : Dims();
    if (is_product && (from_end <= 2 || dims.size() < 2)) return {};
    if (from_end <= dims.size() && dims[dims.size() - from_end] != 1) sizes.push_back(dims[dims.size() - from_end]);
  }
  return sizes;
}

class ShapeSharing : public Builder {
 public:
  ShapeSharing(Graph& graph, SymbolTable& symbols) : Builder(graph, symbols) {}

  /// Returns how many shapes it replaced.
  size_t sweep() {
    size_t replaced = 0;
    note_origins(graph().inputs);
    note_origins(graph().captures);
    for (Node* node : std::exchange(graph().nodes, {})) {
      Value* const result = node->outputs.size() == 1 ? node->output() : nullptr;
      if (result && !result->users.empty() && std::ranges::count(result->users, nullptr) == 0) {
        set_source(node->sources.empty() ? nullptr : node->sources.front());
        if (Value* const shared = shared_shape(*node)) {
          graph().replace_uses(result, shared);
          ++replaced;
        }
      }
      graph().nodes.push_back(node);
      note_origins(node->outputs);
    }
    return replaced;
  }

 private:
  void note_origins(const Values& values) {
    for (Value* value : values) {
      for (const int64_t dim : value->type.dims) {
        if (!is_known(dim) && same_dim(dim, dim)) known_.try_emplace(key({dim}, kOrigin), value);
      }
    }
  }

  Value* shared_shape(const Node& node) {
    // PyTorch's `expand` takes -1 for "as it is", so its exporter writes where(shape == -1, 1, shape).
    const Node* test = node.is(OpKind::Where) ? made_by(node.input(0), BinaryFunction::Equal) : nullptr;
    const Value* value = test && test->input(0) == node.input(2) ? node.input(2) : node.output();
    const size_t rank = value->type.dims.size();
    if (!value->partial || rank > 1 || !same_dims(value->type.dims, node.output()->type.dims)) return nullptr;
    const Dims elements = ints_of(value->partial);
    if (value != node.output() &&
        (constant_ints(test->input(1)) != Dims::filled(elements.size(), -1) || elements.contains(-1))) {
      return nullptr;
    }
    for (const int64_t element : elements) {
      if (is_symbolic_element(element) && !known_.contains(key({symbolic_element_as_dim(element)}, kOrigin)))
        return nullptr;
    }
    return shape_of(elements, rank == 0 ? kScalar : kVector);
  }

  enum Form : char { kOrigin, kScalar, kVector };

  static std::string key(const Dims& elements, Form form) {
    return std::string(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(int64_t)) + char{form};
  }

  Value* shape_of(const Dims& elements, Form form, int depth = 0) {
    Value*& shape = known_[key(elements, form)];
    if (shape) return shape;
    if (form == kScalar) return shape = emit(reshape_op(), {shape_of(elements, kVector), ints({})});
    if (elements.size() > 1) {
      Values parts;
      for (const int64_t element : elements) parts.push_back(shape_of({element}, kVector));
      return shape = emit_node(concat_op(0), parts)->output();
    }
    if (!is_symbolic_element(elements[0])) return shape = ints(elements);
    const int64_t dim = symbolic_element_as_dim(elements[0]);
    Value* const origin = known_[key({dim}, kOrigin)];
    const int64_t axis = std::ranges::find(origin->type.dims, dim) - origin->type.dims.begin();
    const Dims sources = depth < kMostBroadcasts ? broadcast_sources(origin, axis) : Dims();
    const auto has_origin = [&](int64_t size) { return size != dim && known_.contains(key({size}, kOrigin)); };
    if (sources.size() != 2 || !std::ranges::all_of(sources, has_origin))
      return shape = emit(shape_op(axis, axis + 1), {origin});
    Value* const first = shape_of({dim_as_element(sources[0])}, kVector, depth + 1);
    Value* const second = shape_of({dim_as_element(sources[1])}, kVector, depth + 1);
    shape = emit(where_op(), {emit(binary_op(BinaryFunction::Equal), {first, ints({1})}), second, first});
    shape->partial = Tensor::of_ints(elements);
    return shape;
  }

  /// The first value to have each symbol, and the shapes made so far.
  std::unordered_map<std::string, Value*> known_;
};

}  // namespace

void share_shapes(Graph& graph, SymbolTable& symbols, PassLog& log) {
  log.count("share_shape", ShapeSharing(graph, symbols).sweep());
  for (const Node* node : graph.nodes) {
    for (const auto& region : node->regions) share_shapes(*region, symbols, log);
  }
  remove_dead_code(graph);
}

}  // namespace onnxlens
