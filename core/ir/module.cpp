#include "ir/module.h"

namespace onnxlens {
namespace {

std::string respell(const std::string& name) {
  std::string text = name;
  char* const start = text.data();
  char* end = start;
  for (const char c : name) {
    const bool stays = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '.' && c <= '9');
    const bool continues_character = (c & 0xc0) == 0x80 && end != start;
    if (!continues_character) *end++ = stays ? c : '_';
  }
  text.resize(end - start);
  return text;
}

}  // namespace

std::vector<std::string> spell_names(const std::vector<std::string>& names) {
  NameIndex taken;
  std::vector<std::string> spellings;
  spellings.reserve(names.size());
  for (const std::string& name : names) {
    if (spellings.emplace_back(respell(name)) == name) taken.add(name);
  }
  NameIndex respelled;
  std::vector<std::string> distinct;
  for (size_t i = 0; i < names.size(); ++i) {
    if (spellings[i] == names[i]) continue;
    const size_t index = respelled.number(names[i]);
    if (index == distinct.size()) distinct.push_back(taken.add_unique(spellings[i], '_'));
    spellings[i] = distinct[index];
  }
  return spellings;
}

void fail_on_ambiguous_name(const std::string& name, const std::vector<std::string>& graphs) {
  fail(ErrorCode::InvalidInput, "{q} is the name of {} values; say which with the option graph: {}", name,
       graphs.size(), list_names(graphs));
}

void for_each_value(const Graph& graph, FunctionRef<void(Value&)> visit) {
  for (const auto& value : graph.values()) visit(*value);
  for (const Node* node : graph.nodes) {
    for (const auto& region : node->regions) for_each_value(*region, visit);
  }
}

void Module::index_names() {
  std::vector<std::string> names;
  for_each_value(graph, [&](const Value& value) { names.push_back(value.name); });
  const std::vector<std::string> spellings = spell_names(names);
  NameIndex listed;
  size_t next = 0;
  for_each_value(graph, [&](Value& value) {
    value.spelling = spellings[next++];
    if (value.spelling != value.name && listed.add(value.name)) renames.emplace_back(value.name, value.spelling);
  });
  for (const bool is_inlined : {false, true}) {
    for (const auto& value : graph.values()) {
      if (value->name.empty() || (value->subgraph != nullptr) != is_inlined) continue;
      for (const std::string* name : {&value->name, &value->spelling}) {
        const size_t index = names_.number(*name);
        if (index == named_.size()) named_.push_back(value.get());
        // A name that two inlined branches use means neither.
        const Subgraph* owner = named_[index] ? named_[index]->subgraph : nullptr;
        if (owner && owner != value->subgraph) named_[index] = nullptr;
      }
    }
  }
}

const Subgraph* Module::add_subgraph(const std::string& id) {
  const size_t index = subgraph_ids_.number(id);
  if (index == subgraphs_.size()) subgraphs_.push_back(std::make_unique<Subgraph>(id, index + 1));
  return subgraphs_[index].get();
}

const Value* Module::find(const std::string& name) const {
  const std::optional<size_t> index = names_.find(name);
  return index ? named_[*index] : nullptr;
}

}  // namespace onnxlens
