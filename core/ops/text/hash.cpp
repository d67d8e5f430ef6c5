#include "ops/text/hash.h"

#include <bit>
#include <cstring>

namespace onnxlens {
namespace {

/// The constants are those of Austin Appleby's MurmurHash3_x86_32.
uint32_t murmur_hash(std::string_view bytes, uint32_t seed) {
  uint32_t hash = seed;
  for (size_t at = 0; at < bytes.size(); at += sizeof hash) {
    uint32_t word = 0;
    const size_t count = std::min(sizeof word, bytes.size() - at);
    std::memcpy(&word, bytes.data() + at, count);
    hash ^= std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    if (count == sizeof word) hash = std::rotl(hash, 13) * 5 + 0xe6546b64U;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return hash ^ (hash >> 16);
}

class MurmurHash final : public Op {
 public:
  MurmurHash(uint32_t seed, bool is_unsigned) : Op("MurmurHash3"), seed_(seed), is_unsigned_(is_unsigned) {}

  void infer(Inference& c) const override {
    using enum ElementType;
    c.expect_one_of(0, {String, Int32, Uint32, Int64, Uint64, Float32, Float64});
    c.set_like(0, 0, is_unsigned_ ? Uint32 : Int32);
  }

  void eval(Evaluation& c) const override {
    const Tensor& keys = c.input(0);
    const size_t size = element_size(keys.type());
    for (size_t i = 0; i < keys.size(); ++i) {
      const std::string_view bytes = keys.type() == ElementType::String
                                         ? keys.data<Text>()[i].view()
                                         : std::string_view(keys.data<char>() + i * size, size);
      c.output().data<uint32_t>()[i] = murmur_hash(bytes, seed_);
    }
  }

  void describe(Attributes& attributes) const override { attributes.add("seed", seed_); }

 private:
  uint32_t seed_;
  bool is_unsigned_;
};

}  // namespace

OpPtr murmur_hash_op(uint32_t seed, bool is_unsigned) { return make_op<MurmurHash>(seed, is_unsigned); }

}  // namespace onnxlens
