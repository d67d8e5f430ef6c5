// Edits a model as a graph, so that few inputs stop at the parser.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <random>

#include "onnx/onnx-ml.pb.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace {

namespace pb = ::onnx;

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  void mutate(pb::ModelProto& model) {
    if (chance(12) && model.opset_import_size() > 0)
      return pick(*model.mutable_opset_import()).set_version(1 + below(27));
    for (int edits = chance(2) ? 1 : 1 + below(4); edits > 0; --edits) {
      const bool in_function = model.functions_size() > 0 && chance(2);
      if (!in_function) {
        mutate(*model.mutable_graph());
      } else if (auto& nodes = *pick(*model.mutable_functions()).mutable_node(); !nodes.empty()) {
        mutate(pick(nodes), *model.mutable_graph());
      }
    }
  }

  /// Appends the nodes of another graph, feeding its first input from the first output of this one.
  static void chain(pb::GraphProto& graph, pb::GraphProto other, const std::string& prefix) {
    if (graph.output_size() == 0 || other.input_size() == 0) return;
    const std::string joint = other.input(0).name();
    const auto rename = [&](std::string& name) {
      if (!name.empty()) name = name == joint ? graph.output(0).name() : prefix + name;
    };
    for (pb::NodeProto& node : *other.mutable_node()) {
      for (std::string& name : *node.mutable_input()) rename(name);
      for (std::string& name : *node.mutable_output()) rename(name);
    }
    other.mutable_input()->DeleteSubrange(0, 1);
    for (pb::ValueInfoProto& input : *other.mutable_input()) rename(*input.mutable_name());
    for (pb::ValueInfoProto& output : *other.mutable_output()) rename(*output.mutable_name());
    for (pb::TensorProto& tensor : *other.mutable_initializer()) rename(*tensor.mutable_name());
    graph.clear_output();
    graph.MergeFrom(other);
  }

 private:
  int below(int count) { return static_cast<int>(random_() % count); }
  bool chance(int one_in) { return below(one_in) == 0; }
  template <class List>
  typename List::value_type& pick(List& list) {
    return list[below(list.size())];
  }

  int64_t number() {
    if (chance(16)) return chance(2) ? INT64_MIN : INT64_MAX;
    // Near a power of two: where kernels change their way, and where a size or a product of two wraps.
    const int64_t edge = (int64_t{1} << (chance(2) ? 2 + below(6) : below(34))) + below(3) - 1;
    if (chance(3)) return chance(8) ? -edge : edge;
    return below(10) - 3;
  }

  float real() {
    constexpr std::array kOdd = {0.5F, 1e30F, 1e-30F, HUGE_VALF, -HUGE_VALF, NAN};
    return chance(2) ? kOdd[below(kOdd.size())] : static_cast<float>(number());
  }

  static void mutate(std::string& text) {
    const size_t size = text.size();
    text.resize(size + 8);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
  }

  /// Gives a tensor other dims, with data to match.
  static void reshape(pb::TensorProto& tensor, const std::function<void()>& change_dims) {
    const auto count = [&] {
      double product = 1;
      for (const int64_t dim : tensor.dims()) product *= static_cast<double>(dim);
      return product;
    };
    std::string& raw = *tensor.mutable_raw_data();
    const double element_bytes = count() > 0 ? static_cast<double>(raw.size()) / count() : 4;
    change_dims();
    const double bytes = count() * element_bytes;
    if (!(bytes >= 0 && bytes < 6000)) return;
    while (!raw.empty() && static_cast<double>(raw.size()) < bytes) raw += std::string(raw);
    raw.resize(static_cast<size_t>(bytes));
  }

  /// Changes a size wherever it occurs, so that operands still fit one another.
  void resize(pb::GraphProto& graph) {
    std::vector<pb::TensorShapeProto::Dimension*> declared;
    for (pb::ValueInfoProto& input : *graph.mutable_input()) {
      if (!input.type().tensor_type().has_shape()) continue;
      for (auto& dim : *input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim())
        declared.push_back(&dim);
    }
    const int64_t from = declared.empty() || chance(4) ? 1 + below(4) : pick(declared)->dim_value();
    const int64_t to = chance(3) ? below(2) : number();
    const bool becomes_symbol = chance(4);
    for (auto* dim : declared) {
      if (dim->dim_value() != from) continue;
      becomes_symbol ? dim->set_dim_param("n" + std::to_string(from)) : dim->set_dim_value(to);
    }
    for (pb::TensorProto& tensor : *graph.mutable_initializer()) {
      auto& dims = *tensor.mutable_dims();
      if (!becomes_symbol) reshape(tensor, [&] { std::replace(dims.begin(), dims.end(), from, to); });
    }
  }

  /// The same for an element type.
  void retype(pb::GraphProto& graph) {
    const int from = chance(4) ? below(14) : pb::TensorProto::FLOAT;
    const int to = 1 + below(chance(4) ? 26 : 13);
    for (pb::ValueInfoProto& input : *graph.mutable_input()) {
      if (input.type().tensor_type().elem_type() == from)
        input.mutable_type()->mutable_tensor_type()->set_elem_type(to);
    }
  }

  /// Keeps an initializer from being folded, or makes a branch of the graph, where errors wait until it runs.
  void move_to_run_time(pb::GraphProto& graph) {
    pb::ValueInfoProto flag;
    flag.set_name("flag" + std::to_string(below(100)));
    flag.mutable_type()->mutable_tensor_type()->set_elem_type(pb::TensorProto::BOOL);
    flag.mutable_type()->mutable_tensor_type()->mutable_shape();
    pb::NodeProto added;
    added.add_input(flag.name());
    if (graph.initializer_size() > 0 && !chance(4)) {
      pb::TensorProto& tensor = pick(*graph.mutable_initializer());
      added.set_op_type("Where");
      added.add_output(tensor.name());
      tensor.mutable_name()->append("'");
      for (int i = 0; i < 2; ++i) added.add_input(tensor.name());
    } else {
      pb::GraphProto body;
      body.mutable_node()->Swap(graph.mutable_node());
      *body.mutable_output() = graph.output();
      added.set_op_type("If");
      for (const pb::ValueInfoProto& output : graph.output()) added.add_output(output.name());
      for (const char* name : {"then_branch", "else_branch"}) {
        pb::AttributeProto& branch = *added.add_attribute();
        branch.set_name(name);
        *branch.mutable_g() = body;
      }
    }
    *graph.add_input() = flag;
    *graph.add_node() = added;
  }

  /// Any value that a node could read.
  std::string any_name(pb::GraphProto& graph) {
    std::vector<std::string> names = {""};
    for (const pb::ValueInfoProto& input : graph.input()) names.push_back(input.name());
    for (const pb::TensorProto& tensor : graph.initializer()) names.push_back(tensor.name());
    for (const pb::NodeProto& node : graph.node())
      names.insert(names.end(), node.output().begin(), node.output().end());
    return pick(names);
  }

  void mutate(google::protobuf::RepeatedField<int64_t>& list) {
    if (list.empty() || chance(6)) return list.Add(number());
    if (chance(6)) return list.RemoveLast();
    pick(list) = number();
  }

  void mutate(pb::TensorProto& tensor) {
    std::string& raw = *tensor.mutable_raw_data();
    if (tensor.data_type() == pb::TensorProto::INT64 && raw.size() >= 8 && !chance(3)) {
      const int64_t value = number();
      std::memcpy(&raw[8 * static_cast<size_t>(below(static_cast<int>(raw.size() / 8)))], &value, 8);
      return;
    }
    if (tensor.data_type() == pb::TensorProto::FLOAT && raw.size() >= 4 && chance(2)) {
      const float value = real();
      std::memcpy(&raw[4 * static_cast<size_t>(below(static_cast<int>(raw.size() / 4)))], &value, 4);
      return;
    }
    if (tensor.string_data_size() > 0) return mutate(pick(*tensor.mutable_string_data()));
    reshape(tensor, [&] { mutate(*tensor.mutable_dims()); });
  }

  void mutate(pb::TypeProto::Tensor& type) {
    if (chance(4)) return type.set_elem_type(below(27));
    if (chance(10)) return type.clear_shape();
    auto& dims = *type.mutable_shape()->mutable_dim();
    if (dims.empty() || chance(6)) return dims.Add()->set_dim_value(below(4));
    if (chance(6)) return dims.RemoveLast();
    pick(dims).set_dim_value(number());
  }

  void mutate(pb::AttributeProto& attribute) {
    switch (attribute.type()) {
      case pb::AttributeProto::INTS: return mutate(*attribute.mutable_ints());
      case pb::AttributeProto::TENSOR: return mutate(*attribute.mutable_t());
      case pb::AttributeProto::GRAPH: return mutate(*attribute.mutable_g());
      case pb::AttributeProto::FLOAT: return attribute.set_f(real());
      case pb::AttributeProto::FLOATS:
        return attribute.mutable_floats()->Resize(below(attribute.floats_size() + 2), real());
      case pb::AttributeProto::STRING: return mutate(*attribute.mutable_s());
      case pb::AttributeProto::STRINGS:
        if (attribute.strings_size() > 0 && chance(2)) return mutate(pick(*attribute.mutable_strings()));
        return attribute.mutable_strings()->DeleteSubrange(0, std::min(attribute.strings_size(), 1));
      default: return attribute.set_i(number());
    }
  }

  void mutate(pb::NodeProto& node, pb::GraphProto& graph) {
    if (node.attribute_size() > 0 && !chance(4)) {
      if (chance(8)) return node.mutable_attribute()->DeleteSubrange(below(node.attribute_size()), 1);
      return mutate(pick(*node.mutable_attribute()));
    }
    if (chance(4)) {
      node.add_output("extra" + std::to_string(below(100)));
      return graph.add_output()->set_name(*node.output().rbegin());
    }
    const std::string name = any_name(graph);
    if (node.input_size() == 0 || chance(3)) return node.add_input(name);
    pick(*node.mutable_input()) = name;
  }

  void mutate(pb::GraphProto& graph) {
    if (chance(4)) return resize(graph);
    if (chance(16)) return retype(graph);
    if (chance(16)) return move_to_run_time(graph);
    if (chance(32)) return graph.add_output()->set_name(any_name(graph));
    if (graph.initializer_size() > 0 && chance(3)) return mutate(pick(*graph.mutable_initializer()));
    if (graph.input_size() > 0 && chance(3))
      return mutate(*pick(*graph.mutable_input()).mutable_type()->mutable_tensor_type());
    if (graph.node_size() > 0) mutate(pick(*graph.mutable_node()), graph);
  }

  std::minstd_rand random_;
};

size_t write(const pb::ModelProto& model, uint8_t* data, size_t capacity) {
  return model.SerializeToArray(data, static_cast<int>(capacity)) ? model.ByteSizeLong() : 0;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  pb::ModelProto model;
  if (seed % 8 == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, capacity);
  Mutator(seed).mutate(model);
  return write(model, data, capacity);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second,
                                            size_t second_size, uint8_t* out, size_t capacity, unsigned seed) {
  pb::ModelProto model;
  pb::ModelProto other;
  // libFuzzer would make every second input this way, and they would soon all be long and slow.
  if (seed % 4 != 0 || first_size + second_size > 2000 || !model.ParseFromArray(first, static_cast<int>(first_size)) ||
      !other.ParseFromArray(second, static_cast<int>(second_size)))
    return 0;
  Mutator::chain(*model.mutable_graph(), other.graph(), std::to_string(seed % 1000));
  model.mutable_opset_import()->MergeFrom(other.opset_import());
  return write(model, out, capacity);
}
