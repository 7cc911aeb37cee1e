#include "kernels/core/ragged/sample.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

RandomWords ReadSeed(const Call& call) {
  const tf::Tensor& seed = Input(call, "seed");
  CheckSeed(DimsOf(seed));
  return {Data<uint64_t>(seed)[0], Data<uint64_t>(seed)[1]};
}

struct RandomOrderKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    const Dims& dims = input.shape.values;
    core::RandomOrder(call, input.rows.splits, ReadSeed(call),
                      Data<int32_t>(call.Output(0, Dims(dims.begin(), dims.begin() + axis_ + 1))));
  }
};

struct SampleExcludingKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& input) const override {
    if (!input.shape.inner.empty())
      RefuseShape("the items of excluded must be ids, but have shape ",
                  Describe(input.shape.inner));
    const SampleJob job{IndicesOf(call.Input(0)), input.rows.splits, ScalarInput(call, "count"),
                        ScalarInput(call, "maxval"), ReadSeed(call)};
    if (job.count < 0) RefuseShape("count must not be negative, but is ", job.count);
    if (job.limit <= 0) RefuseShape("maxval must be positive, but is ", job.limit);
    if (!job.excluded.wide && job.limit - 1 > INT32_MAX)
      Fail("maxval is ", job.limit, ", so excluded must be int64");
    core::SampleExcluding(
        call, job, [&] { return call.Output(0, Chain(input.shape.outer, {job.count})).data(); });
  }
};

RX_KERNEL(RandomOrderKernel, "RandomOrder", "seed");
RX_KERNEL(SampleExcludingKernel, "SampleExcluding", "count", "maxval", "seed");

}  // namespace
}  // namespace ragged_ext
