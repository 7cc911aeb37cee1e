// Runs the core's functions on seeded inputs, and records what they give. Two back ends agree if
// their records do. Values are small whole numbers, so most sums are exact in any order.
#ifndef TESTS_NATIVE_CORE_CASES_H_
#define TESTS_NATIVE_CORE_CASES_H_

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "kernels/core/ragged/attention.h"
#include "kernels/core/ragged/concat.h"
#include "kernels/core/ragged/cumsum.h"
#include "kernels/core/ragged/embedding_bag.h"
#include "kernels/core/ragged/group.h"
#include "kernels/core/ragged/map.h"
#include "kernels/core/ragged/mask.h"
#include "kernels/core/ragged/pack.h"
#include "kernels/core/ragged/repeat.h"
#include "kernels/core/ragged/softmax.h"
#include "kernels/core/ragged/sort.h"
#include "kernels/core/ragged/take.h"
#include "kernels/core/ragged/tile.h"
#include "kernels/core/ragged/unique.h"

#include "tests/native/host_context.h"

namespace ragged_ext::testing {

struct Record {
  std::string name;
  std::vector<char> bytes;
  bool rounded;  // Whether the bytes are floats whose last digits may differ.
};

struct TypeInfo {
  const char* name;
  DType dtype;
  int bytes;
};

class CoreCases : private Result {
 public:
  CoreCases(Device& device, const std::vector<int64_t>& lengths, int64_t width)
      : device_(device), lengths_(lengths), width_(width) {}

  std::vector<Record> Run(const TypeInfo& type) {
    type_ = type;
    for (const auto group : {&CoreCases::Structure, &CoreCases::Selections, &CoreCases::Arithmetic,
                             &CoreCases::Products, &CoreCases::Maps, &CoreCases::Sorts,
                             &CoreCases::Groups, &CoreCases::Refusals}) {
      rows_ = {nullptr, Check(lengths_), width_};
      rows_.data = Values(rows_.splits.items * width_);
      (this->*group)();
      device_.Release();
    }
    return std::move(records_);
  }

 private:
  bool IsFloat() const { return type_.dtype >= DType::kHalf; }
  bool IsWideFloat() const { return type_.dtype >= DType::kFloat; }

  template <class T = int64_t>
  std::vector<T> Draw(int64_t count, int64_t low, int64_t high) {
    std::vector<T> numbers(count);
    for (T& number : numbers) number = low + static_cast<int64_t>(random_() % (high - low + 1));
    return numbers;
  }

  const void* Values(int64_t count) {
    if (type_.dtype == DType::kFloat) return device_.Put(Draw<float>(count, -3, 3));
    if (type_.dtype == DType::kDouble) return device_.Put(Draw<double>(count, -3, 3));
    if (!IsFloat()) return device_.Put(Draw<uint8_t>(count * type_.bytes, 0, 255));
    // 0, 2, -0 and -2 in both 16-bit formats.
    std::vector<uint16_t> halves = Draw<uint16_t>(count, 0, 3);
    for (uint16_t& half : halves) half <<= 14;
    return device_.Put(halves);
  }

  Splits Check(const std::vector<int64_t>& lengths) {
    std::vector<int32_t> splits = {0};
    for (const int64_t length : lengths) splits.push_back(splits.back() + length);
    return core::CheckSplits(device_, Indices{device_.Put(splits), false}, lengths.size(),
                             splits.back(), "splits");
  }

  void* Out(int64_t count, int bytes) {
    outputs_.emplace_back(device_.Scratch<char>(count * bytes), count * bytes);
    return outputs_.back().first;
  }
  void* Out(int64_t count) { return Out(count, type_.bytes); }
  Allocate Later(int64_t count) {
    return [this, count] { return Out(count); };
  }

  int64_t* NewSplits(int, int64_t rows) override { return static_cast<int64_t*>(Out(rows + 1, 8)); }
  void* NewValues(int64_t items) override { return Out(last_items_ = items, item_bytes_); }
  Result& Ragged(int64_t item_bytes) { return item_bytes_ = item_bytes, *this; }

  // Records the outputs made since the last call.
  void Save(const std::string& name, bool rounded = false) {
    core::EndCall(device_);
    for (const auto& [data, bytes] : outputs_) {
      records_.push_back({name, std::vector<char>(bytes), rounded});
      if (bytes > 0) device_.Read(records_.back().bytes.data(), data, bytes);
    }
    outputs_.clear();
  }

  void SaveText(const std::string& name, const std::string& text) {
    outputs_.clear();
    records_.push_back({name, {text.begin(), text.end()}, false});
  }

  // The rows in groups of up to three: ragged rank 2.
  RaggedView Grouped(const Rows& rows) {
    std::vector<int64_t> groups;
    for (int64_t left = rows.splits.rows; left > 0; left -= groups.back()) {
      groups.push_back(std::min<int64_t>(left, groups.size() % 4));
    }
    return {rows.data,
            {Splits::Uniform(1, groups.size()), Check(groups), rows.splits,
             Splits::Uniform(rows.splits.items, width_)}};
  }

  Rows Other() {
    const Splits splits = Check(Draw(lengths_.size(), 0, 3));
    return {Values(splits.items * width_), splits, width_};
  }

  void Structure() {
    const int bytes = type_.bytes;
    const RaggedView view = Grouped(rows_);
    for (const std::vector<int64_t>& multiples :
         {std::vector<int64_t>{2, 1, 3, 1},
          {1, 2, 1, 2},
          {1, 1, view.levels[3].items < 2000 ? 70 : 1, 1}}) {
      const TileJob job{view, multiples, 2};
      core::Tile(device_, job, bytes, Ragged(width_ * multiples[3] * bytes));
      if (IsWideFloat()) {
        const void* tiled = outputs_.back().first;
        core::TileGradient(device_, job, type_.dtype, tiled, Out(rows_.splits.items * width_));
      }
      Save("tile");
    }
    const Splits one = Splits::Uniform(1, 1);
    const RaggedView scalar{
        Values(1), {one, one, one, Splits::Uniform(1, width_)}, RaggedView::kOneElement};
    for (int axis = 0; axis <= 3; ++axis) {
      ConcatJob job{{view, axis < 3 ? Grouped(Other()) : view, view}, axis, 2};
      if (axis == 2) job.operands.push_back(scalar);
      while (axis == 2 && lengths_.size() < 100 && job.operands.size() < 40)
        job.operands.push_back(Grouped(Other()));
      core::Concat(device_, job, bytes, Ragged(width_ * (axis == 3 ? 3 : 1) * bytes));
      if (IsFloat()) {
        const void* joined = outputs_.back().first;
        std::vector<void*> outs;
        for (const RaggedView& operand : job.operands)
          outs.push_back(Out(operand.sharing ? 1 : operand.levels[3].items));
        core::ConcatGradient(device_, job, type_.dtype, joined, outs);
      }
      Save("concat on axis " + std::to_string(axis));
    }
    RaggedView stacked = view;
    stacked.levels = {Splits::Uniform(1, rows_.splits.rows), Splits::Uniform(rows_.splits.rows, 1),
                      view.levels[2], view.levels[3]};
    core::Concat(device_, ConcatJob{{stacked, stacked}, 1, 2}, bytes, Ragged(width_ * bytes));
    Save("stack");
    const Splits composed = core::Compose(device_, view.levels[1], view.levels[2]);
    core::WriteSplits(device_, composed, Out(composed.rows + 1, 4), false);
    core::Spread(device_, Rows{Values(composed.rows * width_), composed, width_}, bytes,
                 Out(composed.items * width_));
    Save("spread");
    SaveRefusal("different rows", [&] {
      core::CheckSameRows(
          device_, rows_.splits, Other().splits,
          [](int64_t row, int64_t left, int64_t right) { Fail(row, " ", left, " ", right); });
    });
  }

  void Selections() {
    const int bytes = type_.bytes;
    const int64_t rows = lengths_.size(), items = rows_.splits.items, item_bytes = width_ * bytes;
    const auto resize = [&](const char* name, auto forward, auto backward, auto... arguments) {
      forward(device_, rows_, arguments..., bytes, Ragged(item_bytes));
      const Items result{outputs_.back().first, last_items_};
      if (IsFloat())
        backward(device_, rows_, arguments..., type_.dtype, result, Out(items * width_));
      Save(name);
    };
    resize("slice", core::Slice, core::SliceGradient,
           OneOrEach{device_.Put(Draw(rows, -9, 9)), true},
           OneOrEach{device_.Put(Draw(1, -1, -1)), false});
    resize("mask", core::Mask, core::MaskGradient, device_.Put(Draw<uint8_t>(items, 0, 2)));
    resize("repeat", core::Repeat, core::RepeatGradient,
           Repeats{device_.Put(Draw(items, 0, 3)), items, false});
    resize("repeat all", core::Repeat, core::RepeatGradient,
           Repeats{device_.Put(Draw(1, 2, 5)), 1, false});
    for (const bool per_column : {false, true}) {
      std::vector<int64_t> indices;
      for (const int64_t length : lengths_) {
        for (const int64_t i : Draw(length * (per_column ? width_ : 1), -length, length - 1))
          indices.push_back(i);
      }
      TakeJob job{rows_, {device_.Put(indices)}, rows_.splits, per_column};
      for (const bool with_default : {false, true}) {
        if (with_default) {
          job = {rows_,
                 {device_.Put(Draw(indices.size(), -9, 9))},
                 rows_.splits,
                 per_column,
                 TakeJob::kDefault,
                 Values(width_)};
        }
        core::Take(device_, job, bytes, Later(items * width_));
        device_.deterministic = with_default == per_column;
        if (IsWideFloat())
          core::TakeGradient(device_, job, false, type_.dtype, rows_.data, Out(items * width_));
        Save("take");
      }
    }
    const int64_t taken = std::min<int64_t>(rows, 30);
    core::TakeRows(device_, rows_, Indices{device_.Put(Draw(taken, 0, rows - 1))}, taken, bytes,
                   Ragged(item_bytes));
    Save("take rows");
    for (const bool left : {false, true}) {
      const int64_t length = rows > 100 ? 9 : 301;
      const PackJob job{{rows_, Other()},
                        length,
                        {Values(2 * width_), 2},
                        {Values(1), 1, true},
                        {},
                        left ? Filler{Values(width_), 1} : Filler{},
                        left,
                        left};
      void* values = Out(rows * length * width_);
      auto* mask = static_cast<uint8_t*>(Out(rows * length, 1));
      core::Pack(device_, job, bytes, values, mask, static_cast<uint32_t*>(Out(rows * length, 4)));
      if (IsFloat()) {
        const std::vector<void*> outs = {Out(items * width_),
                                         Out(job.segments[1].splits.items * width_)};
        core::PackGradient(device_, job, type_.dtype, values, outs);
      }
      Save("pack");
    }
  }

  void Arithmetic() {
    if (!IsFloat() && type_.bytes < 4) return;
    const DType dtype = type_.dtype;
    const int64_t results = lengths_.size() * width_, items = rows_.splits.items;
    for (const bool flag : {false, true}) {
      core::Reduce(device_, rows_, dtype, flag ? Reduction::kMax : Reduction::kMin, nullptr,
                   Out(results));
      // Which of two equal zeros is the extreme may differ.
      Save("extreme", IsFloat());
      core::FindExtreme(device_, rows_, dtype, flag, static_cast<int64_t*>(Out(results, 8)));
      Save("find_extreme");
      core::Cumsum(device_, rows_, dtype, flag, !flag, Out(items * width_));
      Save("cumsum");
      if (!IsFloat()) continue;
      core::Reduce(device_, rows_, dtype, flag ? Reduction::kMean : Reduction::kVariance, nullptr,
                   Out(results));
      core::Softmax(device_, rows_, dtype, flag, Out(items * width_));
      core::DivideByLengths(device_, Rows{Values(results), rows_.splits, width_}, dtype,
                            Out(results));
      Save("mean, variance or softmax", true);
      // With the logarithm, results of 0 keep every step exact.
      const Rows given{flag ? device_.Put(std::vector<double>(items * width_)) : rows_.data,
                       rows_.splits, width_};
      core::SoftmaxGradient(device_, given, dtype, flag, Values(items * width_),
                            Out(items * width_));
      Save("softmax gradient", true);
    }
    core::Reduce(device_, rows_, dtype, Reduction::kSum, nullptr, Out(results));
    Save("sum");
    for (const Splits& groups : {Grouped(rows_).levels[1], Check({rows_.splits.rows})}) {
      for (const Reduction reduction : {Reduction::kSum, Reduction::kMax, Reduction::kMean}) {
        if (reduction == Reduction::kMean && !IsFloat()) continue;
        core::Overlay(device_, rows_, groups, dtype, type_.bytes, reduction,
                      Ragged(width_ * type_.bytes));
        Save("overlay", IsFloat());
      }
    }
    if (dtype == DType::kInt32) {  // Their sums are exact, in whatever order.
      core::Reduce(device_, rows_, dtype, Reduction::kIntegerMean, nullptr, Out(results, 8));
      Save("integer mean");
    }
    for (const Combiner combiner :
         {Combiner::kSum, Combiner::kMean, Combiner::kSqrtN, Combiner::kMax}) {
      if (!IsFloat()) continue;
      const BagJob job{{{device_.Put(Draw(items, 0, 49))}, rows_.splits, 50},
                       Values(50 * width_),
                       width_,
                       combiner == Combiner::kSum ? nullptr : Values(items),
                       combiner};
      core::EmbeddingBag(device_, job, dtype, Later(results));
      Save("embedding_bag", true);
      if (!IsWideFloat() || combiner != Combiner::kSum) continue;
      const BagJob backward{job.bags, Values(results), width_, Values(items), combiner};
      core::EmbeddingBagGradient(device_, backward, dtype, Later(50 * width_));
      Save("the gradient of embedding_bag");
    }
  }

  void Products() {
    if (!IsFloat()) return;
    const DType dtype = type_.dtype;
    const Splits rows = rows_.splits;
    const auto zeros = [&](int64_t count) { return device_.Put(std::vector<double>(count)); };
    for (const bool shared : {false, true}) {
      const int64_t heads = shared ? 2 : 1, vectors = rows.rows * heads * width_;
      const HeadItems items{rows_.data, heads, width_, shared};
      const void* weights = Values(rows.items * heads);
      core::Dot(device_, rows, items, dtype, Values(vectors), Out(rows.items * heads));
      core::WeightedSum(device_, rows, items, dtype, weights, Out(vectors));
      core::OuterProduct(device_, rows, HeadItems{weights, heads, width_, shared}, dtype,
                         Values(vectors), Out(rows.items * width_));
      Save("products", true);
      const Attention job{rows, items, items, Values(vectors), 1.0 / 64};
      core::AttentionPool(device_, job, dtype, Out(vectors),
                          device_.Scratch<double>(2 * rows.rows * heads));
      Save("attention", true);
      // Scores of 0 and totals of 1 keep every step of the gradient exact.
      std::vector<double> totals(2 * rows.rows * heads);
      for (size_t i = 1; i < totals.size(); i += 2) totals[i] = 1;
      const AttentionGradients gradients{Values(vectors),
                                         device_.Put(totals),
                                         Values(vectors),
                                         Out(vectors),
                                         Out(rows.items * width_),
                                         nullptr,
                                         false};
      core::AttentionPoolGradient(device_, Attention{rows, items, items, zeros(vectors), 1.0 / 64},
                                  dtype, gradients);
      Save("the gradient of attention", true);
    }
  }

  void Maps() {
    const Splits rows = rows_.splits;
    const Selection job{device_.Put(Draw<uint8_t>(rows.items, 0, 1)), Values(rows.items), Values(1),
                        false, true};
    core::Select(device_, job, rows.items, type_.bytes, Out(rows.items));
    Save("select");
    if (!IsWideFloat() && type_.dtype != DType::kInt32 && type_.dtype != DType::kInt64) return;
    core::MapByRow(device_, rows, type_.dtype, job.x, Values(rows.rows), Binary::kSubtract, true,
                   Out(rows.items));
    core::MapByRow(device_, rows, type_.dtype, job.x, Values(rows.rows), Binary::kLess, false,
                   Out(rows.items, 1));
    Save("map by row");
  }

  void Sorts() {
    auto* order = static_cast<int32_t*>(Out(rows_.splits.items * width_, 4));
    core::Argsort(device_, rows_, type_.dtype, false, order);
    Save("argsort");
    if (IsWideFloat()) {
      const TakeJob job{rows_, {order, false}, rows_.splits, true, TakeJob::kImpossible};
      core::TakeGradient(device_, job, true, type_.dtype, rows_.data,
                         Out(rows_.splits.items * width_));
      Save("the gradient of sort");
    }
    for (const int64_t k : {1, 5, 2000})
      core::TopK(device_, rows_, type_.dtype, k, Ragged(4 * width_));
    Save("top_k");
    core::Unique(device_, rows_, type_.dtype, Ragged(4));
    Save("unique");
  }

  // These take no values, so one dtype's turn is enough.
  void Groups() {
    if (type_.dtype != DType::kFloat) return;
    const int64_t items = rows_.splits.items;
    const Targets targets{device_.Put(Draw(lengths_.size(), 0, 6)), 9};
    const int64_t merged = core::MergeRows(device_, rows_.splits, targets, -1, Ragged(8));
    core::Group(device_, Targets{static_cast<int64_t*>(outputs_.back().first), merged}, items,
                Ragged(8));
    Save("group");
    for (const int64_t table_rows : {50, 5'000'000}) {
      const Bags bags{{device_.Put(Draw(items, 0, 49))}, rows_.splits, table_rows};
      core::DistinctIds(device_, bags, static_cast<int64_t*>(Out(items, 8)), Ragged(8));
      Save("distinct ids");
    }
  }

  template <class Call>
  void SaveRefusal(const char* name, const Call& call) {
    try {
      call();
      core::EndCall(device_);
      SaveText(name, "accepted");
    } catch (const InvalidInput& error) {
      SaveText(name, error.what());
    }
  }

  void Refusals() {
    const void* three = Values(3);
    const int64_t* outside = device_.Put(Draw(3, 7, 9));
    const int64_t items = rows_.splits.items;
    for (const std::vector<int64_t>& bad : {std::vector<int64_t>{1},
                                            {0},
                                            {0, 2, 1, 3},
                                            {0, -1, 3},
                                            {1, 3},
                                            {0, 4},
                                            {0, INT64_MAX, INT64_MIN, 3}}) {
      SaveRefusal("bad splits", [&] {
        // What follows a failed check must stay in bounds, and must not hide its error.
        const Rows rows{three, core::CheckSplits(device_, Indices{device_.Put(bad)}, bad.size() - 1,
                                                 3, "splits")};
        core::Spread(device_, rows, type_.bytes, Out(3));
        if (IsFloat()) core::Softmax(device_, rows, type_.dtype, false, Out(3));
        core::Take(device_, TakeJob{rows, {outside}, rows.splits, false}, type_.bytes, Later(3));
        core::Unique(device_, rows, type_.dtype, Ragged(4));
      });
    }
    const int64_t* wild = device_.Put(Draw(items, -100, 100));
    SaveRefusal("bad index", [&] {
      core::Take(device_, TakeJob{rows_, {wild}, rows_.splits, false}, type_.bytes,
                 Later(items * width_));
    });
    SaveRefusal("bad count", [&] {
      core::Repeat(device_, rows_, Repeats{wild, items, false}, type_.bytes,
                   Ragged(width_ * type_.bytes));
    });
    SaveRefusal("bad id", [&] {
      core::EmbeddingBag(device_,
                         BagJob{{{wild}, rows_.splits, 0}, nullptr, 1, nullptr, Combiner::kSum},
                         DType::kFloat, [&] { return Out(lengths_.size(), 4); });
    });
  }

  Device& device_;
  const std::vector<int64_t>& lengths_;
  const int64_t width_;
  std::minstd_rand random_;
  TypeInfo type_{};
  Rows rows_;
  int64_t item_bytes_ = 0, last_items_ = 0;
  std::vector<std::pair<void*, size_t>> outputs_;
  std::vector<Record> records_;
};

}  // namespace ragged_ext::testing

#endif  // TESTS_NATIVE_CORE_CASES_H_
