// Well-formed files through run and trace. The mutator edits the graph, so that few inputs stop at the parser.
#include <array>
#include <cmath>
#include <cstring>
#include <random>

#include "harness.h"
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
    mutate(*model.mutable_graph());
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
    constexpr std::array<int64_t, 9> kEdges = {
        INT64_MIN, INT64_MAX, INT32_MIN, INT32_MAX, int64_t{1} << 32, (int64_t{1} << 32) + 1, 65536, 33, 16};
    return chance(4) ? kEdges[below(kEdges.size())] : below(10) - 3;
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
    // Other dims, with data to match.
    const auto count = [&] {
      double product = 1;
      for (const int64_t dim : tensor.dims()) product *= static_cast<double>(dim);
      return product;
    };
    const double element_bytes = count() > 0 ? static_cast<double>(raw.size()) / count() : 4;
    mutate(*tensor.mutable_dims());
    if (const double bytes = count() * element_bytes; bytes >= 0 && bytes < 4096)
      raw.resize(static_cast<size_t>(bytes));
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
    constexpr std::array kFloats = {0.0F, -1.0F, 0.5F, 1e30F, 1e-30F, HUGE_VALF, NAN};
    switch (attribute.type()) {
      case pb::AttributeProto::INTS: return mutate(*attribute.mutable_ints());
      case pb::AttributeProto::TENSOR: return mutate(*attribute.mutable_t());
      case pb::AttributeProto::GRAPH: return mutate(*attribute.mutable_g());
      case pb::AttributeProto::FLOAT: return attribute.set_f(kFloats[below(kFloats.size())]);
      case pb::AttributeProto::FLOATS:
        return attribute.mutable_floats()->Resize(below(attribute.floats_size() + 2), kFloats[below(kFloats.size())]);
      case pb::AttributeProto::STRINGS:
        return attribute.mutable_strings()->DeleteSubrange(0, std::min(attribute.strings_size(), 1));
      default: return attribute.set_i(number());
    }
  }

  void mutate(pb::NodeProto& node, pb::GraphProto& graph) {
    if (node.attribute_size() > 0 && !chance(4)) {
      if (chance(8)) return node.mutable_attribute()->DeleteSubrange(below(node.attribute_size()), 1);
      return mutate(pick(*node.mutable_attribute()));
    }
    if (chance(4)) return node.add_output("extra" + std::to_string(below(100)));
    const std::string name = graph.input_size() > 0 && !chance(3) ? pick(*graph.mutable_input()).name() : "";
    if (node.input_size() == 0 || chance(3)) return node.add_input(name);
    pick(*node.mutable_input()) = name;
  }

  void mutate(pb::GraphProto& graph) {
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
  if (!model.ParseFromArray(first, static_cast<int>(first_size)) ||
      !other.ParseFromArray(second, static_cast<int>(second_size)))
    return 0;
  Mutator::chain(*model.mutable_graph(), other.graph(), std::to_string(seed % 1000));
  model.mutable_opset_import()->MergeFrom(other.opset_import());
  return write(model, out, capacity);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxlens::fuzz::set_small_limits();
  onnxlens::fuzz::run_model({reinterpret_cast<const char*>(data), size});
  return 0;
}
