#pragma once

#include <array>

#include "onnx/model_file.h"

namespace onnxlens::onnx {

/// An `AttributeProto::AttributeType`. Files of IR version 1 state none, so there it follows from the field that is
/// set.
inline int attribute_type(const pb::AttributeProto& attribute) {
  using Proto = pb::AttributeProto;
  if (attribute.type() != Proto::UNDEFINED) return attribute.type();
  if (attribute.has_f()) return Proto::FLOAT;
  if (attribute.has_i()) return Proto::INT;
  if (attribute.has_s()) return Proto::STRING;
  if (attribute.has_t()) return Proto::TENSOR;
  if (attribute.has_g()) return Proto::GRAPH;
  if (attribute.floats_size() > 0) return Proto::FLOATS;
  return attribute.strings_size() > 0 ? Proto::STRINGS : Proto::INTS;
}

inline bool is_list_type(int type) { return type >= pb::AttributeProto::FLOATS && type <= pb::AttributeProto::STRINGS; }

/// Writers cannot tell the type of an empty list, so any is accepted.
inline bool is_empty_list(const pb::AttributeProto& attribute) {
  return is_list_type(attribute_type(attribute)) &&
         attribute.floats_size() + attribute.ints_size() + attribute.strings_size() == 0;
}

inline const char* attribute_type_name(int type) {
  static constexpr std::array kNames = {"undefined",
                                        "a float",
                                        "an int",
                                        "a string",
                                        "a tensor",
                                        "a graph",
                                        "a list of floats",
                                        "a list of ints",
                                        "a list of strings",
                                        "a list of tensors",
                                        "a list of graphs",
                                        "a sparse tensor",
                                        "a list of sparse tensors",
                                        "a type",
                                        "a list of types"};
  static_assert(kNames.size() == pb::AttributeProto::AttributeType_ARRAYSIZE);
  return kNames[type];
}

}  // namespace onnxlens::onnx
