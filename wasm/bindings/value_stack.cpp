#include "value_stack.h"

#include "base/checked.h"
#include "base/utf8.h"
#include "boundary.h"
#include "kernels/elementwise/cast.h"

namespace onnxlens::bindings {
namespace {

/// What JavaScript has given so far for the next tensor.
struct Staged {
  Dims dims;
  std::vector<std::string> texts;
};

Staged staged;

/// JavaScript holds these by their places, since a decoder keeps dozens at each token and Embind's objects are slow.
std::vector<Datum> kept_values;
std::vector<size_t> free_places;

Datum& top() { return value_stack().back().datum; }

bool is_packed(ElementType type) { return traits(type).bits < 8; }
size_t packed_size(const Tensor& tensor) { return ceil_div<size_t>(tensor.size(), 8 / traits(tensor.type()).bits); }

void clear() {
  value_stack().clear();
  staged = {};
}

void stage_dim(double size) { staged.dims.push_back(static_cast<int64_t>(size)); }

val stage_bytes(double size) { return view(staged.texts.emplace_back(checked_size(static_cast<int64_t>(size)), '\0')); }

/// Strings come as one text, after each one's length as JavaScript counts it, since a call for each would be slow.
Tensor staged_strings(const Staged& parts) {
  const std::string& lengths = parts.texts[0];
  std::string_view rest = parts.texts[1];
  std::vector<std::string> strings(lengths.size() / sizeof(uint32_t));
  for (size_t i = 0; i < strings.size(); ++i) {
    uint32_t length = 0;
    std::memcpy(&length, lengths.data() + i * sizeof(length), sizeof(length));
    const std::string_view start = rest;
    for (uint32_t units = 0; units < length && !rest.empty();) units += take_character(rest) > 0xffff ? 2 : 1;
    strings[i] = start.substr(0, start.size() - rest.size());
  }
  return Tensor::of_strings(parts.dims, strings);
}

/// Returns the address of the elements to fill. A packed or bool tensor needs `normalize` after that.
uintptr_t push_tensor(int type_number) {
  const ElementType type = element_type_from(type_number);
  const Staged parts = std::exchange(staged, {});
  push_value(type == ElementType::String ? staged_strings(parts) : Tensor(type, parts.dims));
  return reinterpret_cast<uintptr_t>(top().tensor().bytes());
}

void normalize() {
  Tensor& tensor = top().tensor();
  auto* elements = tensor.data<uint8_t>();
  if (is_packed(tensor.type())) {
    const std::vector<uint8_t> packed(elements, elements + packed_size(tensor));
    unpack_narrow(tensor.type(), packed.data(), tensor.size(), elements);
  } else {
    kernels::elementwise::cast(elements, ElementType::Uint8, elements, ElementType::Bool, tensor.size());
  }
}

void push_none() { push_value({}); }
void push_kept(size_t kept) { push_value(kept_values[kept]); }

void join_sequence(size_t count) {
  std::vector<Datum> items(count);
  while (count > 0) items[--count] = pop_value().datum;
  push_value(Datum::sequence(std::move(items)));
}

void join_map() {
  const Datum values = pop_value().datum;
  push_value(Datum::map(pop_value().datum.tensor(), values));
}

void set_name(std::string_view name) { value_stack().back().name = name; }

int top_kind() { return static_cast<int>(top().kind()); }
int top_type() { return static_cast<int>(top().outline().type()); }
size_t top_rank() { return top().outline().rank(); }
uintptr_t top_dims() { return reinterpret_cast<uintptr_t>(top().outline().dims().data()); }
val top_text(size_t index) { return view(top().tensor().data<Text>()[index].view()); }

/// Short texts from `first` on, each followed by a NUL, since a call for each would be slow. It stops before one that
/// holds a NUL itself.
val top_texts(size_t first) {
  constexpr size_t kMostBytes = size_t{1} << 14;
  static std::string joined;
  joined.clear();
  const Tensor& tensor = top().tensor();
  for (const Text& element : std::span(tensor.data<Text>(), tensor.size()).subspan(first)) {
    const std::string_view text = element.view();
    if (joined.size() + text.size() >= kMostBytes || text.find('\0') != std::string_view::npos) break;
    joined.append(text).push_back('\0');
  }
  return view(joined);
}

uintptr_t top_elements() {
  const Tensor& tensor = top().tensor();
  if (!is_packed(tensor.type())) return reinterpret_cast<uintptr_t>(tensor.bytes());
  auto* packed = reinterpret_cast<uint8_t*>(staged.texts.emplace_back(packed_size(tensor), '\0').data());
  pack_narrow(tensor.type(), tensor.data<uint8_t>(), tensor.size(), packed);
  return reinterpret_cast<uintptr_t>(packed);
}

/// Replaces a sequence by its items, or a map by its values and keys, the first on top. Returns how many.
size_t split() {
  const Datum whole = pop_value().datum;
  if (whole.kind() == DatumKind::Map) {
    push_value(whole.values());
    push_value(whole.keys());
    return 2;
  }
  const std::span<const Datum> items = whole.items();
  for (size_t index = items.size(); index > 0; --index) push_value(items[index - 1]);
  return items.size();
}

void drop() { value_stack().pop_back(); }

size_t keep() {
  if (free_places.empty()) {
    // With room for every place, releasing one cannot fail.
    kept_values.emplace_back();
    free_places.reserve(kept_values.capacity());
    free_places.push_back(kept_values.size() - 1);
  }
  const size_t place = free_places.back();
  top().mark_kept();
  kept_values[place] = pop_value().datum;
  free_places.pop_back();
  return place;
}

void release_kept(size_t kept) {
  kept_values[kept] = Datum();
  free_places.push_back(kept);
}

}  // namespace

std::vector<NamedDatum>& value_stack() {
  static std::vector<NamedDatum> stack;
  return stack;
}

NamedDatum pop_value() {
  NamedDatum value = std::move(value_stack().back());
  drop();
  return value;
}

void push_value(Datum datum) { value_stack().push_back({{}, std::move(datum)}); }

const std::string& staged_bytes() { return staged.texts.back(); }

ElementType element_type_from(int number) {
  const std::optional<ElementType> type = element_type_numbered(number);
  if (!type) fail(ErrorCode::InvalidInput, "{} is not the number of an element type", number);
  return *type;
}

EMSCRIPTEN_BINDINGS(value_stack) {
  using emscripten::function;
  function("clear", clear);
  function("stageDim", guarded<stage_dim>);
  function("stageBytes", guarded<stage_bytes>);
  function("pushTensor", guarded<push_tensor>);
  function("normalize", guarded<normalize>);
  function("pushNone", guarded<push_none>);
  function("pushKept", guarded<push_kept>);
  function("joinSequence", guarded<join_sequence>);
  function("joinMap", guarded<join_map>);
  function("setName", guarded<set_name>);
  function("topKind", top_kind);
  function("topType", guarded<top_type>);
  function("topRank", guarded<top_rank>);
  function("topDims", guarded<top_dims>);
  function("topText", guarded<top_text>);
  function("topTexts", guarded<top_texts>);
  function("topElements", guarded<top_elements>);
  function("split", guarded<split>);
  function("drop", drop);
  function("keep", guarded<keep>);
  function("releaseKept", release_kept);
}

}  // namespace onnxlens::bindings
