#include "ir/constant.h"

#include "base/error.h"
#include "base/work.h"

namespace onnxlens {
namespace {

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
  spend_work(kByteStep * static_cast<double>(byte_size()));
  if (!recipe_) return shape_;
  Tensor tensor = shared("", recipe_);
  if (tensor.type() != type() || tensor.dims() != dims()) reject("a constant is {}, not {}", tensor, shape_);
  return tensor;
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
