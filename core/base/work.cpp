#include "base/work.h"

#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace onnxlens {
namespace {

double work_left = HUGE_VAL;

}  // namespace

void spend_work(double amount) {
  work_left -= amount;
  if (work_left >= 0) return;
  fail(ErrorCode::Limit, "it would take more than {} multiply-adds or their like without a pause (limits.work)",
       limits().work);
}

WorkBudget::WorkBudget() : outer_left_(std::exchange(work_left, static_cast<double>(limits().work))) {}
WorkBudget::~WorkBudget() { work_left = outer_left_; }

double WorkBudget::spent() { return static_cast<double>(limits().work) - work_left; }

}  // namespace onnxlens
