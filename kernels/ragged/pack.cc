#include <string>

#include "kernels/core/ragged/pack.h"
#include "kernels/support/axis.h"

namespace ragged_ext {
namespace {

template <bool kGradient>
class PackKernel : public Kernel {
 public:
  explicit PackKernel(Construction* c)
      : Kernel(c),
        pad_left_(Attribute<bool>(c, "pad_left")),
        truncate_left_(Attribute<bool>(c, "truncate_left")),
        waterfall_(Attribute<bool>(c, "waterfall")),
        to_longest_(!kGradient && Attribute<bool>(c, "to_longest")),
        with_labels_(!kGradient && Attribute<bool>(c, "with_labels")) {}

  void Run(Call& call) const override {
    const Tensors values = Inputs(call, "values"), splits = Inputs(call, "splits");
    const int64_t length = to_longest_ ? INT64_MAX : ScalarInput(call, "length");
    Dims dims = PackDims(PackSegments(DimsOf(values), DimsOf(splits)), length);
    const auto filler = [&](const char* name, bool several) {
      const Tensors given = Inputs(call, name);
      if (given.empty()) return Filler{};
      return Filler{given[0]->data(),
                    FillerItems(DimsOf(*given[0]), name, {dims.begin() + 2, dims.end()}, several),
                    given[0]->dims() == 0};
    };
    PackJob job{{},
                length,
                filler("start", true),
                filler("separator", true),
                filler("end", true),
                filler("pad_value", false),
                pad_left_,
                truncate_left_,
                waterfall_};
    CheckRoomForSpecials(length, job.start.items, job.separator.items, job.end.items,
                         values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const std::string what = "the row splits of segments[" + std::to_string(i) + "]";
      job.segments.push_back(ReadAxis(call, *values[i], {splits[i]}, 0, what).rows);
    }
    if constexpr (kGradient) {
      const tf::Tensor& gradient = ReadGradient(call, dims);
      std::vector<void*> outs;
      for (size_t i = 0; i < values.size(); ++i)
        outs.push_back(call.Output(i, DimsOf(*values[i])).data());
      return core::PackGradient(call, job, DTypeOf(gradient.dtype()), gradient.data(), outs);
    }
    if (to_longest_) dims[1] = job.length = core::LongestPacked(call, job);
    CopiedValues out(call, 0, dims);
    uint8_t* mask = Data<uint8_t>(call.Output(1, LabelDims(dims, with_labels_)));
    uint32_t* segment_ids = Data<uint32_t>(call.Output(2, LabelDims(dims, with_labels_)));
    core::Pack(call, job, ElementBytes(values[0]->dtype()), out.data(),
               with_labels_ ? mask : nullptr, segment_ids);
    out.Finish();
  }

 private:
  bool pad_left_, truncate_left_, waterfall_, to_longest_, with_labels_;
};

RX_KERNEL(PackKernel<false>, "Pack", "length");
RX_KERNEL(PackKernel<true>, "PackGrad", "length");

}  // namespace
}  // namespace ragged_ext
