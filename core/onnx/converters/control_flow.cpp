// Operators with subgraphs. The types that a subgraph declares are often wrong, so they are inferred afresh.
#include "ops/control/control_flow.h"

#include "ir/convert.h"
#include "onnx/node.h"
#include "ops/control/sequence.h"

namespace onnxlens::onnx {
namespace {

using Types = std::vector<Type>;

void expect_outputs(const OnnxNode& node, const char* subgraph, size_t count) {
  if (node.output_count() > count) reject("it has {} outputs, but {} gives {}", node.output_count(), subgraph, count);
}

void become_control(OnnxNode& node, const OpPtr& op, const Values& operands, std::span<Region> regions, size_t count) {
  std::vector<Region> moved(regions.size());
  for (size_t i = 0; i < regions.size(); ++i) moved[i] = std::move(regions[i]);
  const Node* emitted = node.emit_control(op, operands, std::move(moved), count);
  for (size_t i = 0; i < count; ++i) node.set_output(i, emitted->outputs[i]);
}

void if_then_else(OnnxNode& node) {
  Value* condition = node.input(0);
  const size_t count = node.signature("then_branch").outputs.size();
  const size_t else_count = node.signature("else_branch").outputs.size();
  if (count != else_count) reject("then_branch has {} outputs, but else_branch has {}", count, else_count);
  expect_outputs(node, "each branch", count);

  const Constant* known = condition->constant.get();
  if (known && known->type() == ElementType::Bool && known->size() == 1) {
    const bool holds = int_of(known->load()) != 0;
    node.ignore(holds ? "else_branch" : "then_branch");
    const Values outputs = node.import_inline(holds ? "then_branch" : "else_branch");
    for (size_t i = 0; i < count; ++i) node.set_output(i, outputs[i]);
    return;
  }
  Region branches[] = {node.import_region("then_branch", {}), node.import_region("else_branch", {})};
  Types results(count);
  for (size_t i = 0; i < count; ++i) {
    results[i] = Type::either(branches[0].graph->outputs[i]->type, branches[1].graph->outputs[i]->type);
  }
  become_control(node, if_op(results), {condition}, branches, count);
}

/// Counts the bodies being imported inside one another.
struct Nesting {
  Nesting() { ++depth; }
  ~Nesting() { --depth; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

  static inline int depth = 0;
};

/// A loop's body, and where its carried values are among its inputs and outputs.
struct Body {
  Body(OnnxNode& node, size_t first_input, size_t first_output, size_t carried)
      : declared(node.signature("body")), first_input(first_input), first_output(first_output) {
    layout.carried = carried;
    if (declared.outputs.size() < first_output + carried) {
      reject("the body has {} outputs, but needs at least {}", declared.outputs.size(), first_output + carried);
    }
    expect_outputs(node, "the body", declared.outputs.size() - first_output);
    layout.outputs.resize(declared.outputs.size() - first_output - carried);
  }

  /// A carried value may change its shape, and even its rank, from step to step. So this assumes the first step's
  /// types, and loosens them until the body gives back what it was assumed to take. Attempts multiply in nested loops,
  /// so deep ones assume nothing.
  void import(OnnxNode& node) {
    constexpr int kDeepestGuess = 4;
    constexpr int kLastAttempt = 3;
    for (Type& type : inputs) type = type.without_identities();
    const Nesting nesting;
    bool holds = false;
    for (int attempt = Nesting::depth > kDeepestGuess ? kLastAttempt : 0; !holds; ++attempt) {
      for (size_t i = 0; attempt >= kLastAttempt - 1 && i < layout.carried; ++i) {
        Type& assumed = inputs[first_input + i];
        if (attempt == kLastAttempt) assumed = Type();
        if (assumed.kind == TypeKind::Tensor) assumed = Type::tensor(assumed.element);
      }
      region = node.import_region("body", inputs);
      holds = true;
      for (size_t i = 0; i < layout.carried; ++i) {
        Type& assumed = inputs[first_input + i];
        const Type looser = Type::either(assumed, output(i));
        holds = holds && (attempt == kLastAttempt || looser == assumed);
        assumed = looser;
      }
    }
  }

  /// The types of the final carried values and of the stacked outputs, which have `length` steps.
  Types results(int64_t length) {
    Types types;
    for (size_t i = 0; i < layout.carried; ++i) {
      const Type& carried = inputs[first_input + i];
      // The body may fill an optional for good, and what follows then reads it without unwrapping.
      types.push_back(carried.kind == TypeKind::Optional && output(i).kind != TypeKind::Optional ? Type() : carried);
    }
    for (ScanAxis& scan : layout.outputs) {
      const Type& inferred = output(types.size());
      const Type& stated = declared.outputs[first_output + types.size()];
      scan.part = inferred.has_rank ? inferred : stated;
      scan.part.element = inferred.element == ElementType::Unknown ? stated.element : inferred.element;
      Type stack = inferred.has_rank ? inferred : Type::tensor(inferred.element);
      if (stack.has_rank) stack.dims.insert(normalize_axis(scan.axis, stack.dims.size() + 1), length);
      types.push_back(stack);
    }
    return types;
  }

  const Type& output(size_t index) const { return region.graph->outputs[first_output + index]->type; }

  Signature declared;
  size_t first_input;
  size_t first_output;
  Types inputs;
  LoopLayout layout;
  Region region;
};

void loop(OnnxNode& node) {
  Values operands = {node.optional_input(0), node.optional_input(1)};
  for (size_t i = 2; i < node.input_count(); ++i) operands.push_back(node.input(i));
  Body body(node, 2, 1, operands.size() - 2);
  // Some exporters declare the step's number and the condition as [1], and compute on them as such.
  const auto single = [&](size_t index) {
    return index < body.declared.inputs.size() && body.declared.inputs[index].dims.size() == 1 ? Dims{1} : Dims();
  };
  body.inputs.push_back(Type::tensor(ElementType::Int64, single(0)));
  body.inputs.push_back(Type::tensor(ElementType::Bool, single(1)));
  for (size_t i = 2; i < operands.size(); ++i) body.inputs.push_back(operands[i]->type);
  body.import(node);
  const Types results = body.results(kUnknownDim);
  become_control(node, loop_op(results, body.layout, single(0), single(1)), operands, {&body.region, 1},
                 results.size());
}

Dims per_tensor(OnnxNode& node, const char* name, size_t count) {
  Dims values = node.get_ints(name, Dims::filled(count, 0));
  if (values.size() != count) reject("{} has {} entries, but must have {}", name, values.size(), count);
  return values;
}

void read_scan_axes(OnnxNode& node, const char* axes_name, const char* directions_name, std::vector<ScanAxis>& scans) {
  const Dims axes = axes_name ? per_tensor(node, axes_name, scans.size()) : Dims::filled(scans.size(), 0);
  const Dims directions = per_tensor(node, directions_name, scans.size());
  for (size_t i = 0; i < scans.size(); ++i) {
    if (directions[i] != 0 && directions[i] != 1)
      reject("{} holds {}, but may hold 0 or 1", directions_name, directions[i]);
    scans[i].axis = axes[i];
    scans[i].reversed = directions[i] == 1;
  }
}

/// Removes an axis from a type and returns its size.
int64_t drop_axis(Type& type, int64_t axis) {
  if (!type.has_rank) return kUnknownDim;
  const size_t at = normalize_axis(axis, type.dims.size());
  const int64_t size = type.dims[at];
  type.dims.erase(at);
  return size;
}

void scan(OnnxNode& node) {
  // At opset 8 every tensor has a leading batch axis, and the first input holds the length of each entry.
  const bool is_batched = node.variant<bool>();
  const size_t first = is_batched ? 1 : 0;
  Values operands;
  for (size_t i = 0; i < node.input_count(); ++i)
    operands.push_back(i < first ? node.optional_input(i) : node.input(i));
  const int64_t scanned = node.get_int("num_scan_inputs");
  if (scanned < 1 || scanned > std::ssize(operands) - static_cast<int64_t>(first)) {
    reject("num_scan_inputs is {}, but it has {} inputs", scanned, operands.size());
  }
  Body body(node, 0, 0, operands.size() - first - static_cast<size_t>(scanned));
  LoopLayout& layout = body.layout;
  layout.inputs.resize(static_cast<size_t>(scanned));
  if (is_batched) {
    read_scan_axes(node, nullptr, "directions", layout.inputs);
  } else {
    read_scan_axes(node, "scan_input_axes", "scan_input_directions", layout.inputs);
    read_scan_axes(node, "scan_output_axes", "scan_output_directions", layout.outputs);
  }

  int64_t batch = kUnknownDim;
  int64_t length = kUnknownDim;
  for (size_t i = 0; first + i < operands.size(); ++i) {
    Type type = operands[first + i]->type;
    if (is_batched) batch = merge_dims(batch, drop_axis(type, 0));
    if (i >= layout.carried) length = merge_dims(length, drop_axis(type, layout.inputs[i - layout.carried].axis));
    body.inputs.push_back(type);
  }
  body.import(node);
  Types results = body.results(length);
  for (Type& type : results) {
    if (is_batched && type.has_rank) type.dims.insert(0, batch);
  }
  const OpPtr op = is_batched ? batched_scan_op(results, layout) : scan_op(results, layout);
  become_control(node, op, operands, {&body.region, 1}, results.size());
}

void sequence_map(OnnxNode& node) {
  Body body(node, 0, 0, 0);
  Values operands;
  do {
    const Value* operand = operands.emplace_back(node.input(operands.size()));
    const bool is_mapped = operands.size() == 1 || operand->type.kind == TypeKind::Sequence;
    body.inputs.push_back(is_mapped ? item_type(operand->type) : operand->type);
  } while (operands.size() < node.input_count());
  body.import(node);
  Types results(body.declared.outputs.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = Type::sequence(body.output(i));
  become_control(node, sequence_map_op(results, operands.size()), operands, {&body.region, 1}, results.size());
}

constexpr Converter kConverters[] = {
    {"If", {1, 11, 13, 16, 19, 21, 23, 24, 25}, if_then_else},
    {"Loop", {1, 11, 13, 16, 19, 21, 23, 24, 25}, loop},
    {"Scan", {8}, scan, 1},
    {"Scan", {9, 11, 16, 19, 21, 23, 24, 25}, scan},
    {"SequenceMap", {17}, sequence_map},
};

}  // namespace

Converters control_flow_converters() { return kConverters; }

}  // namespace onnxlens::onnx
