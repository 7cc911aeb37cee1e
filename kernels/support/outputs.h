// Outputs that the core fills.
#ifndef KERNELS_SUPPORT_OUTPUTS_H_
#define KERNELS_SUPPORT_OUTPUTS_H_

#include <optional>
#include <vector>

#include "kernels/core/operands.h"
#include "kernels/core/shapes.h"
#include "kernels/support/call.h"

namespace ragged_ext {

// Writes int32 or int64 splits to output `index`.
void WriteSplits(Call& call, int index, const Splits& splits);

// An output into which the core copies elements bit for bit. Strings are copied so too, which is
// all that short ones need, and Finish then gives the long ones memory apart from the inputs.
class CopiedValues {
 public:
  CopiedValues(Call& call, int index, const Dims& dims)
      : call_(call), tensor_(call.RawOutput(index, dims)) {}
  CopiedValues(const CopiedValues&) = delete;
  ~CopiedValues();

  void* data() const { return tensor_.data(); }
  void Finish();

 private:
  Call& call_;
  tf::Tensor& tensor_;
  bool finished_ = false;
};

// Output 0 for the flat values, and output d for the splits of dimension d.
class RaggedResult final : public Result {
 public:
  RaggedResult(Call& call, Dims inner, int ragged_rank);

  int64_t* NewSplits(int dimension, int64_t rows) override;
  void* NewValues(int64_t items) override;
  // Refuses more items than the result's splits can count.
  void CheckFits(int64_t items) const;
  void Finish();

 private:
  Call& call_;
  Dims inner_;
  bool narrow_;
  std::vector<std::pair<int, Splits>> to_narrow_;
  std::optional<CopiedValues> values_;
};

}  // namespace ragged_ext

#endif  // KERNELS_SUPPORT_OUTPUTS_H_
