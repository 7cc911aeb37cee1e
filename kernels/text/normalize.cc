// The kernels that normalize, with and without offset maps.
#include <atomic>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>

#include "kernels/core/text/normalize.h"
#include "kernels/core/text/offset_map.h"
#include "kernels/support/call.h"
#include "kernels/support/offset_map_variant.h"
#include "kernels/support/strings.h"
#include "tensorflow/core/framework/variant_op_registry.h"

namespace ragged_ext::text {
namespace {

// The output strings. They are the input's own tensor until one of them changes.
class LazyOutput {
 public:
  explicit LazyOutput(Call& call) : call_(call) {}

  // Null while no string has changed.
  tf::tstring* IfMade() const { return strings_.load(std::memory_order_acquire); }

  tf::tstring* Make() {
    std::lock_guard<std::mutex> lock(mutex_);
    if (IfMade() == nullptr) {
      const tf::TensorShape& shape = call_.Input(0).shape();
      tf::Tensor* tensor = nullptr;
      if (!call_.op()->forward_input_to_output_with_shape(0, 0, shape, &tensor)) {
        tensor = &call_.Output(0, shape.dim_sizes());
      }
      strings_.store(Data<tf::tstring>(*tensor), std::memory_order_release);
    }
    return IfMade();
  }

  // Strings can grow elevenfold, so they count towards the call's memory.
  void Reserve(int64_t bytes) {
    std::lock_guard<std::mutex> lock(mutex_);
    call_.Reserve(bytes);
  }

 private:
  Call& call_;
  std::mutex mutex_;
  std::atomic<tf::tstring*> strings_{nullptr};
};

struct NoMap {};

tf::tstring& BytesOf(tf::tstring& map) { return map; }
tf::tstring& BytesOf(tf::Variant& map) { return map.emplace<OffsetMapVariant>().bytes; }

inline void StoreUnchangedMap(tf::tstring& map, size_t text_bytes) {
  const struct {
    MapHeader header;
    char end[4];
  } bytes = {MapHeader(text_bytes), {kMapEnd}};
  AssignInline(map, &bytes, sizeof(MapHeader) + sizeof(kMapEnd), sizeof(bytes));
}

template <class Map>
class NormalizeKernel : public Kernel {
  static constexpr bool kWithMap = !std::is_same_v<Map, NoMap>;
  static constexpr size_t kReserveBytes = 1 << 24;

 public:
  explicit NormalizeKernel(tf::OpKernelConstruction* construction)
      : Kernel(construction, "normalize_utf8"),
        form_name_(Attribute<std::string>(construction, "form")),
        strip_accents_(Attribute<bool>(construction, "strip_accents")),
        lowercase_(Attribute<bool>(construction, "lowercase")),
        locale_(Attribute<std::string>(construction, "locale")) {}

  void Run(Call& call) const override {
    const Form& form = Form::Get(form_name_, strip_accents_, FindCasing(lowercase_, locale_));
    const tf::tstring* input = Data<tf::tstring>(call.Input(0));
    Map* maps = nullptr;
    if constexpr (kWithMap) maps = Data<Map>(call.Output(1, call.Input(0).shape().dim_sizes()));

    const Ranges ranges(call, input, call.Input(0).NumElements());
    LazyOutput lazy(call);
    const auto copy = [&](tf::tstring* output, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end && output != input; ++i) Copy(output[i], input[i]);
    };
    // The ranges that ended before there was an output to copy them to.
    absl::InlinedVector<int64_t, 16> uncopied(ranges.size());
    std::atomic<int64_t> uncopied_count{0};

    call.ParallelFor(ranges.size(), [&](int64_t range) {
      Normalizer normalizer(form);
      const int64_t begin = ranges.Begin(range), end = ranges.End(range);
      tf::tstring* output = lazy.IfMade();
      size_t unreserved = 0;
      for (int64_t i = begin; i < end; ++i) {
        const size_t readable = input[i].type() == tf::tstring::SMALL ? kInlineBytes : 0;
        const bool changed = normalizer.Run<kWithMap>(View(input[i]), readable);
        if constexpr (kWithMap) {
          if (changed) {
            Assign(BytesOf(maps[i]), normalizer.map(), Normalizer::kReadable);
          } else {
            StoreUnchangedMap(BytesOf(maps[i]), input[i].size());
          }
        }
        if (changed) {
          if (output == nullptr) copy(output = lazy.Make(), begin, i);
          if ((unreserved += normalizer.output().size()) > kReserveBytes)
            lazy.Reserve(std::exchange(unreserved, 0));
          Assign(output[i], normalizer.output(), Normalizer::kReadable);
        } else if (output != nullptr) {
          copy(output, i, i + 1);
        }
      }
      if (output != nullptr) return;
      if ((output = lazy.IfMade()) != nullptr) return copy(output, begin, end);
      uncopied[uncopied_count++] = range;
    });

    tf::tstring* output = lazy.IfMade();
    if (output == nullptr) return call.op()->set_output(0, call.Input(0));
    if (output == input) return;
    call.ParallelFor(uncopied_count, [&](int64_t i) {
      copy(output, ranges.Begin(uncopied[i]), ranges.End(uncopied[i]));
    });
  }

 private:
  const std::string form_name_;
  const bool strip_accents_, lowercase_;
  const std::string locale_;
};

REGISTER_KERNEL_BUILDER(Name("RaggedExt>Normalize").Device(tf::DEVICE_CPU), NormalizeKernel<NoMap>);
REGISTER_KERNEL_BUILDER(
    Name("RaggedExt>NormalizeWithMap").Device(tf::DEVICE_CPU).TypeConstraint<tf::tstring>("Tmap"),
    NormalizeKernel<tf::tstring>);
REGISTER_KERNEL_BUILDER(
    Name("RaggedExt>NormalizeWithMap").Device(tf::DEVICE_CPU).TypeConstraint<tf::Variant>("Tmap"),
    NormalizeKernel<tf::Variant>);
REGISTER_UNARY_VARIANT_DECODE_FUNCTION(OffsetMapVariant, OffsetMapVariant::kTypeName);

}  // namespace
}  // namespace ragged_ext::text
