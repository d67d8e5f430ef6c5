#include "ir/constant.h"

#include "base/error.h"
#include "base/work.h"
#include "ir/folding_cache.h"

namespace onnxlens {
namespace {

constexpr size_t kManyReaders = 8;

uint64_t constants_made = 0;

}  // namespace

struct Constant::Shared {
  std::string key;
  Tensor unowned;
  std::weak_ptr<std::byte> owner;
  std::weak_ptr<const Constant> constant;
};

Constant::Constant(const Tensor& tensor, std::optional<double> stored_bytes)
    : shape_(tensor.detached()), stored_bytes_(stored_bytes.value_or(byte_size())), id_(++constants_made) {}

Constant::Constant(ElementType type, Dims dims, Recipe recipe, size_t cost, std::optional<double> stored_bytes)
    : shape_(type, std::move(dims), nullptr),
      recipe_(std::move(recipe)),
      cost_(cost),
      stored_bytes_(stored_bytes.value_or(byte_size())),
      id_(++constants_made) {}

Constant::~Constant() = default;

ConstantPtr Constant::of(const Tensor& tensor) { return std::make_shared<const Constant>(tensor); }

Constant::Shared& Constant::entry(const std::string& key) const {
  std::erase_if(shared_, [](const Shared& item) { return item.owner.expired() && item.constant.expired(); });
  for (Shared& item : shared_) {
    if (item.key == key) return item;
  }
  return shared_.emplace_back(key);
}

Tensor Constant::shared(const std::string& key, FunctionRef<Tensor()> make) const {
  if (Buffer owner = entry(key).owner.lock()) {
    Tensor tensor = entry(key).unowned;
    tensor.rebind(tensor.bytes(), std::move(owner));
    return tensor;
  }
  Tensor tensor = make().detached();
  Shared& item = entry(key);
  item.unowned = tensor;
  item.unowned.rebind(tensor.bytes(), nullptr);
  item.owner = tensor.owner();
  return tensor;
}

Tensor Constant::load() const {
  // Any number of nodes may read one constant, and this is what bounds folding as a whole.
  if (!recipe_ || !entry("").owner.expired()) spend_work(kByteStep * static_cast<double>(byte_size()));
  return load_for_part();
}

Tensor Constant::load_for_part() const {
  if (!recipe_) return shape_;
  const auto bytes = static_cast<double>(byte_size());
  const bool is_computed = entry("").owner.expired();
  if (is_computed) spend_work(kByteStep * bytes);
  Tensor tensor = shared("", recipe_);
  if (tensor.type() != type() || tensor.dims() != dims()) reject("a constant is {}, not {}", tensor, shape_);
  ++loads_;
  if (FoldingCache* cache = FoldingCache::current()) {
    cache->count_load(*this, is_computed);
    // One or two readers may be dead code, so then only a second load shows that the others are coming.
    const bool expects_readers = readers_ >= kManyReaders || (readers_ > 1 && loads_ > 1);
    const size_t readers_left = expects_readers ? readers_ - 1 - (loads_ - 1) % readers_ : 0;
    if (is_computed && readers_left > 0)
      cache->hold(*this, tensor, readers_left, 2 * bytes * static_cast<double>(readers_));
  }
  return tensor;
}

void Constant::supply(const Tensor& elements, double patience) const {
  FoldingCache* cache = FoldingCache::current();
  if (cache && entry("").owner.expired()) cache->hold(*this, shared("", [&] { return elements; }), 1, patience);
}

Tensor Constant::packed(const std::string& key, FunctionRef<Tensor(const Tensor&)> pack) const {
  return shared("packed " + key, [&] { return pack(load()); });
}

ConstantPtr Constant::derived(const std::string& key, ElementType type, Dims dims, Recipe recipe) const {
  Shared& item = entry("derived " + key);
  ConstantPtr constant = item.constant.lock();
  if (!constant)
    item.constant = constant = std::make_shared<const Constant>(type, std::move(dims), std::move(recipe), cost_ + 1);
  return constant;
}

}  // namespace onnxlens
