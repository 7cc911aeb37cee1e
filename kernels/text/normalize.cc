// The kernels that normalize, with and without offset maps.
#include <atomic>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/core/text/joined_strings.h"
#include "kernels/core/text/normalize.h"
#include "kernels/core/text/normalize_parts.h"
#include "kernels/core/text/offset_map.h"
#include "kernels/support/call.h"
#include "kernels/support/offset_map_variant.h"
#include "kernels/support/string_writer.h"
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

// Normalizes a range of strings on one thread, but for the long ones, which it cuts into parts.
template <class Map>
class RangeNormalizer {
  static constexpr bool kWithMap = !std::is_same_v<Map, NoMap>;
  static constexpr size_t kReserveBytes = 1 << 24;

 public:
  RangeNormalizer(const Form& form, const tf::tstring* input, LazyOutput& lazy, Map* maps,
                  Parts& parts)
      : form_(form), input_(input), lazy_(lazy), maps_(maps), parts_(parts), normalizer_(form) {}

  // Returns false if nothing changed, and there was no output yet to copy the range to.
  bool Run(int64_t begin, int64_t end) {
    written_ = begin;
    for (int64_t first = begin, count; first < end; first += count) {
      count = GroupSize(first, end);
      if (kWithMap || !NormalizeJoined(first, count)) NormalizeEach(first, first + count);
      if (output_ != nullptr || (output_ = lazy_.IfMade()) != nullptr) CopyUpTo(first + count);
    }
    writer_.Flush();
    return output_ != nullptr;
  }

  void CopyUnchanged(int64_t begin, int64_t end) {
    written_ = begin;
    StartWriting(end, 0, 0);
    writer_.Flush();
  }

 private:
  int GroupSize(int64_t first, int64_t end) const {
    const int most = std::min<int64_t>(end - first, JoinedStrings::kMostStrings);
    int count = 0;
    for (size_t bytes = 0; count < most; ++count) {
      if ((bytes += input_[first + count].size()) > JoinedStrings::kMostBytes) break;
    }
    return std::max(count, 1);
  }

  void NormalizeEach(int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const std::string_view text = View(input_[i]);
      if (IsLong(text.size())) {
        parts_.Add(i, text, [&](UChar32 c) { return form_.CanCutBefore(c); });
        continue;
      }
      const size_t readable = input_[i].type() == tf::tstring::SMALL ? kInlineBytes : 0;
      const bool changed = normalizer_.Run<kWithMap>(text, readable);
      if constexpr (kWithMap) {
        if (changed) {
          map_writer_.WriteCopy(BytesOf(maps_[i]), normalizer_.map(), Normalizer::kReadable);
        } else {
          StoreUnchangedMap(BytesOf(maps_[i]), text.size());
        }
      }
      if (changed) {
        const std::string_view result = normalizer_.output();
        writer_.WriteCopy(*StartWriting(i, 1, result.size()), result, Normalizer::kReadable);
      }
    }
    map_writer_.Flush();
  }

  // Returns false, having written nothing, if the strings do not suit that.
  bool NormalizeJoined(int64_t first, int count) {
    if (count == 1) return false;
    const tf::tstring* const strings = input_ + first;
    const auto append = [=](int i, char* out) { return AppendTo(out, strings[i]); };
    if (!normalizer_.RunPadded(joined_.Join(count, append))) return true;
    const std::string_view result = normalizer_.output();
    if (!joined_.Split(result, count)) return false;
    tf::tstring* const output = StartWriting(first, count, result.size());
    const uint32_t* const starts = joined_.starts();
    for (int i = 0; i < count; ++i) {
      const std::string_view text(result.data() + starts[i], starts[i + 1] - starts[i] - 1);
      writer_.Write(output[i], text, Normalizer::kReadable);
    }
    writer_.Flush();
    return true;
  }

  // Returns the outputs for `count` changed strings, once those before them are written.
  tf::tstring* StartWriting(int64_t first, int count, size_t bytes) {
    if (output_ == nullptr) output_ = lazy_.Make();
    if ((unreserved_ += bytes) > kReserveBytes) lazy_.Reserve(std::exchange(unreserved_, 0));
    CopyUpTo(first);
    written_ += count;
    return output_ + first;
  }

  void CopyUpTo(int64_t end) {
    const tf::tstring* const input = input_;
    tf::tstring* const output = output_;
    for (int64_t i = std::exchange(written_, end); i < end && output != input; ++i) {
      if (input[i].type() == tf::tstring::SMALL) {
        output[i] = input[i];
      } else if (!IsLong(input[i].size())) {
        writer_.Write(output[i], View(input[i]), 0);
      }
    }
  }

  const Form& form_;
  const tf::tstring* const input_;
  LazyOutput& lazy_;
  Map* const maps_;
  Parts& parts_;
  tf::tstring* output_ = nullptr;
  int64_t written_ = 0;
  size_t unreserved_ = 0;
  Normalizer normalizer_;
  JoinedStrings joined_;
  StringWriter writer_, map_writer_;
};

template <class Map>
void NormalizeLongStrings(Call& call, const Form& form, const Parts& parts, LazyOutput& lazy,
                          Map* maps) {
  constexpr bool kWithMap = !std::is_same_v<Map, NoMap>;
  NormalizedParts normalized(call, form, parts, kWithMap, [&](size_t size) { lazy.Reserve(size); });
  std::vector<NormalizedParts::Text>& texts = normalized.texts();
  for (const NormalizedParts::Text& text : texts) {
    if constexpr (kWithMap) {
      const std::string map = normalized.Map(text);
      BytesOf(maps[text.row]).assign(map.data(), map.size());
    }
    if (text.changed) lazy.Make();
  }
  tf::tstring* const output = lazy.IfMade();
  if (output == nullptr) return;

  // The output may be the input, which the parts still point into.
  std::vector<tf::tstring> results(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i].changed && output == Data<tf::tstring>(call.Input(0))) continue;
    lazy.Reserve(texts[i].size);
    results[i].resize_uninitialized(texts[i].size);
    PreferHugePages(results[i]);
    texts[i].target = results[i].mdata();
  }
  normalized.Write();
  for (size_t i = 0; i < texts.size(); ++i) {
    if (texts[i].target != nullptr) output[texts[i].row] = std::move(results[i]);
  }
}

template <class Map>
class NormalizeKernel : public Kernel {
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
    if constexpr (!std::is_same_v<Map, NoMap>) {
      maps = Data<Map>(call.Output(1, call.Input(0).shape().dim_sizes()));
    }

    const Ranges ranges(call, input, call.Input(0).NumElements());
    LazyOutput lazy(call);
    Parts parts;
    // The ranges that ended before there was an output to copy them to.
    absl::InlinedVector<int64_t, 16> uncopied(ranges.size());
    std::atomic<int64_t> uncopied_count{0};
    call.ParallelFor(ranges.size(), [&](int64_t range) {
      RangeNormalizer<Map> normalizer(form, input, lazy, maps, parts);
      if (!normalizer.Run(ranges.Begin(range), ranges.End(range))) {
        uncopied[uncopied_count++] = range;
      }
    });
    if (parts.size() > 0) NormalizeLongStrings(call, form, parts, lazy, maps);

    tf::tstring* output = lazy.IfMade();
    if (output == nullptr) return call.op()->set_output(0, call.Input(0));
    if (output == input) return;
    call.ParallelFor(uncopied_count, [&](int64_t i) {
      RangeNormalizer<Map>(form, input, lazy, maps, parts)
          .CopyUnchanged(ranges.Begin(uncopied[i]), ranges.End(uncopied[i]));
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
