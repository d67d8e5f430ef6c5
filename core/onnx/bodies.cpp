#include "onnx/bodies.h"

namespace onnxlens::onnx {
namespace {

void visit_with_subgraphs(const Body& body, FunctionRef<void(const Body&)> visit) {
  visit(body);
  for (const pb::NodeProto& node : *body.nodes) {
    for (const pb::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) visit_with_subgraphs(body.of_subgraph(node, attribute), visit);
    }
  }
}

}  // namespace

Body Body::of_main_graph(const ModelFile& file) {
  return {.nodes = &file.proto.graph().node(), .graph = &file.proto.graph()};
}

Body Body::of_function(const pb::FunctionProto& function) {
  const std::string id = format(function.overload().empty() ? "{}:{}" : "{}:{}:{}", function.domain(), function.name(),
                                function.overload());
  return {id, id + "/", &function.node()};
}

Body Body::of_subgraph(const pb::NodeProto& node, const pb::AttributeProto& attribute) const {
  return {format("{}/{}", id_of(node), attribute.name()), node_prefix, &attribute.g().node(), &attribute.g()};
}

void for_each_body(const ModelFile& file, FunctionRef<void(const Body&)> visit) {
  visit_with_subgraphs(Body::of_main_graph(file), visit);
  for (const pb::FunctionProto& function : file.proto.functions())
    visit_with_subgraphs(Body::of_function(function), visit);
}

}  // namespace onnxlens::onnx
