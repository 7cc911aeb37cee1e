// Runs every function of an Engine on seeded inputs, and records what it gives. Two engines agree
// if their records do. Values are small whole numbers, so most sums are exact in any order.
#ifndef TESTS_NATIVE_ENGINE_CASES_H_
#define TESTS_NATIVE_ENGINE_CASES_H_

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "kernels/core/engine.h"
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

class EngineCases : private Result {
 public:
  EngineCases(const Engine& engine, Device& device, const std::vector<int64_t>& lengths,
              int64_t width)
      : engine_(engine), device_(device), lengths_(lengths), width_(width) {}

  std::vector<Record> Run(const TypeInfo& type) {
    type_ = type;
    for (const auto group :
         {&EngineCases::Structure, &EngineCases::Selections, &EngineCases::Arithmetic,
          &EngineCases::Sorts, &EngineCases::Refusals}) {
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
    return engine_.check_splits(device_, {device_.Put(splits), false}, splits.size(), splits.back(),
                                "splits");
  }

  void* Out(int64_t count, int bytes) {
    outputs_.emplace_back(device_.Scratch<char>(count * bytes), count * bytes);
    return outputs_.back().first;
  }
  void* Out(int64_t count) { return Out(count, type_.bytes); }

  int64_t* NewSplits(int, int64_t rows) override { return static_cast<int64_t*>(Out(rows + 1, 8)); }
  void* NewValues(int64_t items) override { return Out(last_items_ = items, item_bytes_); }
  Result& Ragged(int64_t item_bytes) { return item_bytes_ = item_bytes, *this; }

  // Records the outputs made since the last call.
  void Save(const std::string& name, bool rounded = false) {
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
    for (const std::vector<int64_t>& multiples : {std::vector<int64_t>{2, 1, 3, 1}, {1, 2, 1, 2}}) {
      const TileJob job{view, multiples, 2};
      engine_.tile(device_, job, bytes, Ragged(width_ * multiples[3] * bytes));
      if (IsWideFloat()) {
        const void* tiled = outputs_.back().first;
        engine_.tile_gradient(device_, job, type_.dtype, tiled, Out(rows_.splits.items * width_));
      }
      Save("tile");
    }
    const Splits one = Splits::Uniform(1, 1);
    const RaggedView scalar{Values(1), {one, one, one, Splits::Uniform(1, width_)}, RaggedView::kOneElement};
    for (int axis = 0; axis <= 3; ++axis) {
      ConcatJob job{{view, axis < 3 ? Grouped(Other()) : view, view}, axis, 2};
      if (axis == 2) job.operands.push_back(scalar);
      engine_.concat(device_, job, bytes, Ragged(width_ * (axis == 3 ? 3 : 1) * bytes));
      if (IsFloat()) {
        const void* joined = outputs_.back().first;
        std::vector<void*> outs;
        for (const RaggedView& operand : job.operands)
          outs.push_back(Out(operand.sharing ? 1 : operand.levels[3].items));
        engine_.concat_gradient(device_, job, type_.dtype, joined, outs);
      }
      Save("concat on axis " + std::to_string(axis));
    }
    const Splits composed = engine_.compose(device_, view.levels[1], view.levels[2]);
    engine_.write_splits(device_, composed, Out(composed.rows + 1, 4), false);
    engine_.spread(device_, {Values(composed.rows * width_), composed, width_}, bytes,
                   Out(composed.items * width_));
    Save("spread");
    const RowDifference difference = engine_.compare_rows(device_, rows_.splits, Other().splits);
    SaveText("compare_rows",
             Join(difference.row, " ", difference.left_length, " ", difference.right_length));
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
    resize("slice", engine_.slice, engine_.slice_gradient,
           OneOrEach{device_.Put(Draw(rows, -9, 9)), true},
           OneOrEach{device_.Put(Draw(1, -1, -1)), false});
    resize("mask", engine_.mask, engine_.mask_gradient, device_.Put(Draw<uint8_t>(items, 0, 2)));
    resize("repeat", engine_.repeat, engine_.repeat_gradient,
           OneOrEach{device_.Put(Draw(items, 0, 3)), true});
    resize("repeat all", engine_.repeat, engine_.repeat_gradient,
           OneOrEach{device_.Put(Draw(1, 2, 5)), false});
    for (const bool per_column : {false, true}) {
      std::vector<int64_t> indices;
      for (const int64_t length : lengths_) {
        for (const int64_t i : Draw(length * (per_column ? width_ : 1), -length, length - 1))
          indices.push_back(i);
      }
      const TakeJob job{rows_, {device_.Put(indices)}, rows_.splits, per_column};
      engine_.take(device_, job, bytes, Out(items * width_));
      if (IsWideFloat())
        engine_.take_gradient(device_, job, type_.dtype, rows_.data, Out(items * width_));
      Save("take");
    }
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
      engine_.pack(device_, job, bytes, values, mask,
                   static_cast<uint32_t*>(Out(rows * length, 4)));
      Save("pack");
    }
  }

  void Arithmetic() {
    if (!IsFloat() && type_.bytes < 4) return;
    const DType dtype = type_.dtype;
    const int64_t results = lengths_.size() * width_, items = rows_.splits.items;
    for (const bool flag : {false, true}) {
      engine_.reduce(device_, rows_, dtype, flag ? Reduction::kMax : Reduction::kMin, nullptr,
                     Out(results));
      // Which of two equal zeros is the extreme may differ.
      Save("extreme", IsFloat());
      engine_.find_extreme(device_, rows_, dtype, flag, static_cast<int64_t*>(Out(results, 8)));
      Save("find_extreme");
      engine_.cumsum(device_, rows_, dtype, flag, !flag, Out(items * width_));
      Save("cumsum");
      if (!IsFloat()) continue;
      engine_.reduce(device_, rows_, dtype, flag ? Reduction::kMean : Reduction::kVariance, nullptr,
                     Out(results));
      engine_.softmax(device_, rows_, dtype, flag, Out(items * width_));
      engine_.divide_by_lengths(device_, {Values(results), rows_.splits, width_}, dtype,
                                Out(results));
      Save("mean, variance or softmax", true);
    }
    engine_.reduce(device_, rows_, dtype, Reduction::kSum, nullptr, Out(results));
    Save("sum");
    if (dtype == DType::kInt32) {  // Their sums are exact, in whatever order.
      engine_.reduce(device_, rows_, dtype, Reduction::kIntegerMean, nullptr, Out(results, 8));
      Save("integer mean");
    }
    for (const Combiner combiner :
         {Combiner::kSum, Combiner::kMean, Combiner::kSqrtN, Combiner::kMax}) {
      if (!IsFloat()) continue;
      const BagJob job{Values(50 * width_),
                       50,
                       width_,
                       {device_.Put(Draw(items, 0, 49))},
                       rows_.splits,
                       combiner == Combiner::kSum ? nullptr : Values(items),
                       combiner};
      engine_.embedding_bag(device_, job, dtype, Out(results));
      Save("embedding_bag", true);
    }
  }

  void Sorts() {
    auto* order = static_cast<int32_t*>(Out(rows_.splits.items * width_, 4));
    engine_.argsort(device_, rows_, type_.dtype, false, order);
    Save("argsort");
    engine_.top_k(device_, rows_, type_.dtype, 5, Ragged(4 * width_));
    Save("top_k");
    engine_.unique(device_, rows_, type_.dtype, Ragged(4));
    Save("unique");
  }

  template <class Call>
  void SaveRefusal(const char* name, const Call& call) {
    try {
      call();
      SaveText(name, "accepted");
    } catch (const InvalidInput& error) {
      SaveText(name, error.what());
    }
  }

  void Refusals() {
    const int64_t items = rows_.splits.items;
    for (const std::vector<int64_t>& bad : {std::vector<int64_t>{},
                                            {1},
                                            {0},
                                            {0, 2, 1, 3},
                                            {0, -1, 3},
                                            {1, 3},
                                            {0, 4},
                                            {0, INT64_MAX, INT64_MIN, 3}}) {
      SaveRefusal("bad splits", [&] {
        engine_.check_splits(device_, {device_.Put(bad)}, bad.size(), 3, "splits");
      });
    }
    const int64_t* good = device_.Put(std::vector<int64_t>{0, 1, 3});
    for (const std::vector<int32_t>& twin : {std::vector<int32_t>{0, 1, 3}, {1, 1, 3}, {0, 2, 3}}) {
      const auto both = engine_.check_twins(device_, {good}, {device_.Put(twin), false}, 2, 3);
      SaveText("twins", both ? std::to_string(both->longest) : "differ");
    }
    const int64_t* wild = device_.Put(Draw(items, -100, 100));
    SaveRefusal("bad index", [&] {
      engine_.take(device_, {rows_, {wild}, rows_.splits, false}, type_.bytes, Out(items * width_));
    });
    SaveRefusal("bad count", [&] {
      engine_.repeat(device_, rows_, {wild, true}, type_.bytes, Ragged(width_ * type_.bytes));
    });
    SaveRefusal("bad id", [&] {
      engine_.embedding_bag(device_, {nullptr, 0, 1, {wild}, rows_.splits, nullptr, Combiner::kSum},
                            type_.dtype, Out(lengths_.size()));
    });
  }

  const Engine& engine_;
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

#endif  // TESTS_NATIVE_ENGINE_CASES_H_
