// The IR as text and as JSON. One walk writes both, so that they agree on names and line numbers.
#include <cmath>

#include "ir/convert.h"
#include "ir/module.h"

namespace onnxlens {
namespace {

constexpr size_t kMostElementsShown = 8;

/// A number that JSON cannot hold, such as an infinite bound, is written as text.
void write_value(JsonWriter& json, const Attribute& attribute) {
  const auto* real = std::get_if<double>(&attribute.value);
  if (const auto* flag = std::get_if<bool>(&attribute.value)) {
    json.boolean(*flag);
  } else if (const auto* integer = std::get_if<int64_t>(&attribute.value)) {
    json.integer(*integer);
  } else if (real && std::isfinite(*real)) {
    json.number(*real);
  } else if (const auto* list = std::get_if<Dims>(&attribute.value)) {
    json.open('[');
    for (const int64_t item : *list) json.integer(item);
    json.close(']');
  } else {
    json.text(attribute.text());
  }
}

class Printer {
 public:
  Printer(const Graph& graph, const SymbolTable& symbols) : symbols_(&symbols) {
    json.open('{');
    print_graph(graph, "graph", {}, "");
    json.close('}');
  }

  std::string text;
  JsonWriter json;

 private:
  /// The names of one graph's values, by index, and the values in the order they were defined.
  struct Names {
    std::vector<std::string> ids;
    std::vector<const Value*> defined;
  };

  void add_line(const std::string& line) {
    text += line + '\n';
    ++lines_;
  }

  /// `$` is in no spelling, so made-up names cannot collide with ONNX's.
  std::string define(const Value& value, Names& names) {
    names.defined.push_back(&value);
    const std::string id = value.spelling.empty() ? format("${}", unnamed_++) : taken_.add_unique(value.spelling, '$');
    names.ids[value.index] = id;
    return format("%{}: {}", id, type_text(value.type, *symbols_));
  }

  std::string define_all(const Values& values, Names& names) {
    std::vector<std::string> parts;
    for (const Value* value : values) parts.push_back(define(*value, names));
    return join(parts);
  }

  std::string list(const char* key, std::span<Value* const> values, const Names& names) {
    std::vector<std::string> parts;
    json.key(key).open('[');
    for (const Value* value : values) {
      parts.push_back(value ? "%" + names.ids[value->index] : "_");
      value ? json.text(names.ids[value->index]) : json.null();
    }
    json.close(']');
    return join(parts);
  }

  void define_constants(const Values& values, Names& names, const std::string& indent) {
    for (const Value* value : values) {
      if (!value || !names.ids[value->index].empty()) continue;
      add_line(format("{}{} = const{}", indent, define(*value, names), elements_text(*value->constant)));
    }
  }

  void print_node(const Node& node, Names& names, const std::string& indent) {
    define_constants(node.inputs, names, indent);
    json.open('{').key("id").text(format("#{}", nodes_++)).key("op").text(node.op->name()).key("line").integer(lines_);
    const std::string results = define_all(node.outputs, names);
    list("outputs", node.outputs, names);
    std::string line = format("{}{} = {}({})", indent, results, node.op->name(),
                              list("inputs", std::span(node.inputs).first(node.operand_count()), names));

    Attributes attributes;
    node.op->describe(attributes);
    json.key("attributes").open('{');
    for (const Attribute& attribute : attributes.entries) {
      const std::string value = attribute.text();
      const std::string quoted = quote(value);
      line += format(" {}={}", attribute.name, quoted.find("\\u") == std::string::npos ? value : quoted);
      json.key(attribute.name).text(value);
    }
    json.close('}').key("attributeValues").open('{');
    for (const Attribute& attribute : attributes.entries) write_value(json.key(attribute.name), attribute);
    json.close('}').key("sources").open('[');
    NameIndex sources;
    for (const Source* source : node.sources) {
      if (sources.add(source->id)) json.text(source->id);
    }
    add_line(sources.size() == 0 ? line : format("{}  # {}", line, list_names(sources.names())));

    json.close(']').key("regions").open('[');
    size_t next = node.operand_count();
    for (const auto& region : node.regions) {
      std::vector<std::string> captured;
      while (captured.size() < region->captures.size()) captured.push_back(names.ids[node.inputs[next++]->index]);
      json.open('{').key("name").text(region->name);
      print_graph(*region, region->name, captured, indent + "  ");
      json.close('}');
    }
    json.close(']').close('}');
  }

  void print_graph(const Graph& graph, const std::string& title, const std::vector<std::string>& captured,
                   const std::string& indent) {
    Names names{.ids = std::vector<std::string>(graph.values().size())};
    for (size_t i = 0; i < captured.size(); ++i) names.ids[graph.captures[i]->index] = captured[i];
    add_line(format("{}{}({}) {", indent, title, define_all(graph.inputs, names)));
    list("inputs", graph.inputs, names);

    const std::string inner = indent + "  ";
    json.key("nodes").open('[');
    for (const Node* node : graph.nodes) print_node(*node, names, inner);
    json.close(']');
    define_constants(graph.outputs, names, inner);
    add_line(format("{}return {}", inner, list("outputs", graph.outputs, names)));
    add_line(indent + "}");

    json.key("values").open('[');
    for (const Value* value : names.defined) {
      json.open('{')
          .key("id")
          .text(names.ids[value->index])
          .key("constant")
          .boolean(value->constant && !value->producer);
      value->name.empty() ? json.key("name").null() : json.key("name").text(value->name);
      if (value->subgraph) json.key("graph").text(value->subgraph->id);
      write_type(json, value->type, *symbols_);
      json.close('}');
    }
    json.close(']');
  }

  const SymbolTable* symbols_;
  NameIndex taken_;
  int64_t lines_ = 0;
  int64_t nodes_ = 0;
  int64_t unnamed_ = 0;
};

}  // namespace

std::string elements_text(const Constant& constant) {
  const ElementType type = constant.type();
  if (constant.size() > kMostElementsShown || constant.cost() > 0 || traits(type).kind == ElementKind::Complex)
    return "";
  const Tensor tensor = type == ElementType::String ? constant.load() : converted(constant.load(), compute_type(type));
  std::vector<std::string> items;
  for (size_t i = 0; i < tensor.size(); ++i) {
    switch (tensor.type()) {
      case ElementType::String: items.push_back(quote(tensor.data<Text>()[i].view())); break;
      case ElementType::Float32: items.push_back(decimal(tensor.data<float>()[i], true)); break;
      case ElementType::Float64: items.push_back(decimal(tensor.data<double>()[i], false)); break;
      case ElementType::Uint64: items.push_back(std::to_string(tensor.data<uint64_t>()[i])); break;
      default: items.push_back(std::to_string(tensor.data<int64_t>()[i]));
    }
  }
  return format(tensor.rank() == 0 ? " {}" : " [{}]", join(items));
}

std::string print_text(const Graph& graph, const SymbolTable& symbols) { return Printer(graph, symbols).text; }

std::string print_json(const Graph& graph, const SymbolTable& symbols) { return Printer(graph, symbols).json.take(); }

}  // namespace onnxlens
