#include "session/feeds.h"

#include <algorithm>

#include "base/limits.h"
#include "ir/dialect.h"

namespace onnxlens {
namespace {

/// The shapes of a sequence's items are not checked: exporters declare them loosely, and nothing relies on them.
bool has_type(const Datum& datum, const Type& type) {
  const auto has_element = [&](const Tensor& tensor) {
    return type.element == ElementType::Unknown || type.element == tensor.type();
  };
  switch (type.kind) {
    case TypeKind::Unknown: return true;
    case TypeKind::Optional: return datum.kind() == DatumKind::None || has_type(datum, type.inner());
    case TypeKind::Tensor: return datum.kind() == DatumKind::Tensor && has_element(datum.outline());
    case TypeKind::Map:
      return datum.kind() == DatumKind::Map && (datum.keys().size() == 0 || has_element(datum.keys()));
    case TypeKind::Sequence: break;
  }
  return datum.kind() == DatumKind::Sequence &&
         std::ranges::all_of(datum.items(), [&](const Datum& item) { return has_type(item, type.inner()); });
}

std::string feed_text(const Datum& datum) {
  if (datum.kind() == DatumKind::Tensor) return to_text(datum.outline());
  if (datum.kind() != DatumKind::Sequence) return datum.kind() == DatumKind::None ? "null" : type_name(Type::of(datum));
  NameIndex types;
  for (const Datum& item : datum.items()) types.add(type_name(Type::of(item)));
  return format("sequence<{}>", join(types.names(), " and "));
}

void check_feed(const Value& input, const Datum& datum, const Module& module) {
  const Type& type =
      input.type.kind == TypeKind::Optional && datum.kind() != DatumKind::None ? input.type.inner() : input.type;
  if (!has_type(datum, type) || (type.has_rank && conflict(type.dims, datum.outline().dims()))) {
    constexpr const char* kCause = "input {q} must be {}, but the feed is {}";
    const DialectSite site(module);
    // onnxruntime does not check the shape of a scalar's feed. Several elements are more likely to be a mistake.
    const bool is_tolerated =
        has_type(datum, type) && type.dims.empty() && (datum.outline().size() == 1 || site.follows_onnxruntime());
    const std::string wanted = type_text(type, module.symbols);
    if (!is_tolerated) fail(ErrorCode::InvalidInput, kCause, input.name, wanted, feed_text(datum));
    site.tolerate(kCause, input.name, wanted, feed_text(datum));
  }
  if (datum.kind() == DatumKind::Tensor && std::ssize(datum.outline().dims()) > limits().rank) {
    fail(ErrorCode::Limit, "input {q} has rank {}, past the limit of {} (limits.rank)", input.name,
         datum.outline().rank(), limits().rank);
  }
}

std::vector<std::string> names_of(const Values& values) {
  std::vector<std::string> names;
  for (const Value* value : values) names.push_back(value->name);
  return names;
}

}  // namespace

std::vector<Datum> arrange_feeds(const Module& module, const std::vector<NamedDatum>& feeds) {
  const Values& inputs = module.graph.inputs;
  std::vector<const Datum*> given(inputs.size());
  for (const auto& [name, datum] : feeds) {
    const Value* value = module.find(name);
    // Inputs are listed in the order in which they were made.
    const size_t index = std::ranges::lower_bound(inputs, value ? value->index : 0, {}, &Value::index) - inputs.begin();
    if (index == inputs.size() || inputs[index] != value) {
      const char* hint = value && value->constant && !value->producer
                             ? " (to feed an initializer, convert with keepParamsAsInputs)"
                             : "";
      fail(ErrorCode::InvalidInput, "{q} is not an input{}; the inputs are {}", name, hint,
           list_names(names_of(inputs)));
    }
    if (given[index]) fail(ErrorCode::InvalidInput, "input {q} is fed twice", value->name);
    check_feed(*value, datum, module);
    given[index] = &datum;
  }

  std::vector<Datum> arguments(inputs.size());
  Values missing;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (given[i]) {
      arguments[i] = given[i]->retained();
    } else if (inputs[i]->fallback) {
      arguments[i] = inputs[i]->fallback->load();
    } else if (inputs[i]->type.kind != TypeKind::Optional) {
      missing.push_back(inputs[i]);
    }
  }
  if (!missing.empty())
    fail(ErrorCode::InvalidInput, "missing input{} {}", missing.size() > 1 ? "s" : "", list_names(names_of(missing)));
  return arguments;
}

void fail_unknown_value(const Module& module, const std::string& name) {
  std::vector<std::string> others;
  for (const Node* node : module.graph.nodes) {
    for (const Value* output : node->outputs) {
      if (!output->name.empty() && std::ranges::find(output->users, nullptr) == output->users.end())
        others.push_back(output->name);
    }
  }
  fail(ErrorCode::InvalidInput, "the model has no value {q}; its outputs are {}, and its other values {}", name,
       list_names(names_of(module.graph.outputs)), list_names(others));
}

}  // namespace onnxlens
