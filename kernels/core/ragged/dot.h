// Dot products of items with their row's vector, weighted sums of items, and a row's vector times
// each item's weight. Each is the others' gradient.
//
// A team takes a piece of a row. The sums of a long row's pieces are then added as items are, so
// rounding errors grow with the logarithm of the length.
#ifndef KERNELS_CORE_RAGGED_DOT_H_
#define KERNELS_CORE_RAGGED_DOT_H_

#include <algorithm>
#include <cstdint>
#include <string>

#include "kernels/core/common/products.h"
#include "kernels/core/item_loops.h"
#include "kernels/core/shapes.h"

namespace ragged_ext {

// A vector for each item and head, or one for each item that the heads share.
struct HeadItems {
  const void* data;
  int64_t heads, width;
  bool shared;

  RX_HD int64_t Groups() const { return shared ? 1 : heads; }
  RX_HD int64_t Stride() const { return Groups() * width; }
  RX_HD int64_t Index(int64_t item, int64_t head) const {
    return item * Stride() + (shared ? 0 : head * width);
  }
};

// Items are [n, heads..., width], or [n, width] where the heads share them. Their weights are
// [n, heads...], and the rows' vectors [rows, heads..., width].
struct ProductShape {
  int64_t items, rows;
  Dims heads;
  int64_t width = kUnknown;
  bool shared = false;

  Dims Items() const { return shared ? Dims{items, width} : Chain(Weights(), {width}); }
  Dims Weights() const { return Chain({items}, heads); }
  Dims Vectors() const { return Chain(Chain({rows}, heads), {width}); }
  HeadItems At(const void* data) const { return {data, Product(heads), width, shared}; }

  static ProductShape OfVectors(const Dims& vectors, const Dims& splits) {
    if (vectors.size() < 2) RefuseShape("queries must have a vector for each row");
    const int64_t rows = RowCount(splits);
    if (Conflict(rows, vectors[0])) {
      RefuseShape("there are ", rows, " rows, but queries has shape ", Describe(vectors));
    }
    return {kUnknown,
            std::max(rows, vectors[0]),
            {vectors.begin() + 1, vectors.end() - 1},
            vectors.back()};
  }

  ProductShape WithItems(const Dims& given, const std::string& name, const char* other) const {
    ProductShape shape = *this;
    shape.shared = given.size() == 2;
    const Dims dims = MergeDims(given, "the flat values of " + name, shape.Items(),
                                std::string("those that fit ") + other);
    shape.items = dims[0], shape.width = dims.back();
    if (!shape.shared) shape.heads.assign(dims.begin() + 1, dims.end() - 1);
    return shape;
  }
};

inline ProductShape DotShape(const Dims& items, const Dims& splits, const Dims& queries) {
  return ProductShape::OfVectors(queries, splits).WithItems(items, "items", "queries");
}

inline ProductShape WeightedSumShape(const Dims& items, const Dims& splits, const Dims& weights) {
  if (weights.empty()) RefuseShape("weights must not be a scalar");
  const ProductShape shape{weights[0], RowCount(splits), {weights.begin() + 1, weights.end()}};
  return shape.WithItems(items, "items", "weights");
}

inline ProductShape OuterShape(const Dims& weights, const Dims& splits, const Dims& vectors,
                               bool shared) {
  const ProductShape shape = ProductShape::OfVectors(vectors, splits);
  const Dims dims = MergeDims(weights, "weights", shape.Weights(), "those that fit the vectors");
  return {dims[0], shape.rows, {dims.begin() + 1, dims.end()}, shape.width, shared};
}

}  // namespace ragged_ext

RX_BEGIN_TARGET

// Rows cut into pieces of at most kTeamItems items, counted from each row's start.
struct RowPieces {
  Splits items;
  Splits of_rows;
  const int64_t* owners;  // Null where the pieces are the rows.

  RX_HD int64_t RowOf(int64_t piece) const { return owners ? owners[piece] : piece; }
};

// Where a row's pieces begin follows from its start alone, at the price of some empty ones.
inline RowPieces CutRows(Context& context, Splits rows) {
  if (rows.longest <= kTeamItems) return {rows, {}, nullptr};
  const int64_t count = rows.rows + rows.items / kTeamItems;
  int64_t* firsts = context.Scratch<int64_t>(rows.rows + 1);
  int64_t* starts = context.Scratch<int64_t>(count + 1);
  int64_t* owners = context.Scratch<int64_t>(count);
  ForEach(context, rows.rows + 1,
          [=] RX_HD(int64_t row) { firsts[row] = row + rows[row] / kTeamItems; });
  const Splits of_rows{firsts, rows.rows, count, rows.longest / kTeamItems + 2};
  ForEachItem(context, of_rows, [=] RX_HD(int64_t row, int64_t piece) {
    owners[piece] = row;
    starts[piece] = Min(rows[row] + (piece - firsts[row]) * kTeamItems, rows[row + 1]);
    if (piece == count - 1) starts[count] = rows.items;
  });
  return {{starts, count, rows.items, kTeamItems}, of_rows, owners};
}

template <class T>
RX_HD Strided<const T> ItemsAt(const HeadItems& items, int64_t first, int64_t head) {
  return {static_cast<const T*>(items.data) + items.Index(first, head), items.Stride()};
}

// Each item of one head with one vector.
template <class T>
RX_HD Pairs<T> PairsWith(const T* vector, const HeadItems& items, int64_t first, int64_t head) {
  return {ItemsAt<T>(items, first, head).data, vector, 1, 0, items.Stride()};
}

template <class T>
int64_t WorkOf(const HeadItems& items) {
  return MultiplySizes(items.heads, MultiplySizes(items.width + 4, sizeof(T)));
}

// Where the sums of the pieces go: `out` itself if they are whole rows.
template <class W>
SumTarget TargetFor(Context& context, const RowPieces& pieces, const HeadItems& items,
                    SumTarget out) {
  if (!pieces.owners) return out;
  return {context.Scratch<W>(MultiplySizes(pieces.items.rows, items.heads * items.width)),
          sizeof(W) == 8 ? DType::kDouble : DType::kFloat};
}

template <class T>
struct DotPiece {
  RowPieces pieces;
  HeadItems items;
  const T* queries;
  T* out;

  RX_HD void operator()(const ColumnTeam& team, int64_t piece) const {
    const int64_t first = pieces.items[piece], count = pieces.items.Length(piece);
    const T* query = queries + pieces.RowOf(piece) * items.heads * items.width;
    const Pairs<T> pairs{ItemsAt<T>(items, first, 0).data, query, items.heads,
                         items.shared ? 0 : items.width, items.width};
    ReadAhead ahead{pairs.item};
    DotPairs(team, pairs, count * items.heads, items.width, 1, out + first * items.heads, ahead);
  }
};

inline void Dot(Context& context, Splits rows, HeadItems items, DType dtype, const void* queries,
                void* out) {
  if (rows.items == 0) return;
  const RowPieces pieces = CutRows(context, rows);
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    ForEachTeam(context, pieces.items, items.width, WorkOf<T>(items),
                DotPiece<T>{pieces, items, static_cast<const T*>(queries), static_cast<T*>(out)});
  });
}

template <class T>
struct SumPiece {
  Splits pieces;
  HeadItems items;
  const T* weights;
  SumTarget out;

  RX_HD void operator()(const ColumnTeam& team, int64_t piece) const {
    const int64_t first = pieces[piece];
    const bool in_order = items.heads == 1 && items.width <= 4 * kLanes<Wide<T>>;
    ReadAhead ahead{in_order ? nullptr : ItemsAt<T>(items, first, 0).data};
    for (int64_t head = 0; head < items.heads; ++head) {
      const T* own = weights ? weights + first * items.heads + head : nullptr;
      SumItems(team, ItemsAt<T>(items, first, head), pieces.Length(piece),
               Strided<const T>{own, items.heads}, items.width, 1, out,
               (piece * items.heads + head) * items.width, ahead);
    }
  }
};

template <class T>
void SumRows(Context& context, Splits rows, HeadItems items, const T* weights, SumTarget out) {
  if (items.width == 0) return;
  const RowPieces pieces = CutRows(context, rows);
  const SumTarget sums = TargetFor<Wide<T>>(context, pieces, items, out);
  ForEachTeam(context, pieces.items, items.width, WorkOf<T>(items),
              SumPiece<T>{pieces.items, items, weights, sums});
  if (!pieces.owners) return;
  SumRows<Wide<T>>(context, pieces.of_rows, {sums.data, items.heads, items.width, false}, nullptr,
                   out);
}

inline void WeightedSum(Context& context, Splits rows, HeadItems items, DType dtype,
                        const void* weights, void* out) {
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    SumRows(context, rows, items, static_cast<const T*>(weights), {out, dtype});
  });
}

// Writes the piece's items of `out`, which is shaped like `like`.
template <class T, class... Terms>
RX_HD void ScaleHeads(const ColumnTeam& team, const HeadItems& like, T* out, int64_t first,
                      int64_t count, Terms... terms) {
  ReadAhead ahead{out + like.Index(first, 0)};
  for (int64_t group = 0; count > 0 && group < like.Groups(); ++group) {
    ScaleVectors(team, Strided<T>{out + like.Index(first, group), like.Stride()}, count, like.width,
                 group, like.shared ? like.heads : group + 1, ahead, terms...);
  }
}

template <class T>
struct OuterPiece {
  RowPieces pieces;
  HeadItems like;
  const T *weights, *vectors;
  T* out;

  RX_HD void operator()(const ColumnTeam& team, int64_t piece) const {
    const int64_t first = pieces.items[piece];
    const Outer<T, T> term{{weights + first * like.heads, like.heads},
                           1,
                           vectors + pieces.RowOf(piece) * like.heads * like.width};
    ScaleHeads(team, like, out, first, pieces.items.Length(piece), term);
  }
};

// Gives each item its weight times its row's vector. `like` has the weights and the result's shape.
inline void OuterProduct(Context& context, Splits rows, HeadItems like, DType dtype,
                         const void* vectors, void* out) {
  if (like.width == 0) return;
  const RowPieces pieces = CutRows(context, rows);
  VisitFloat(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    ForEachTeam(context, pieces.items, like.width, WorkOf<T>(like),
                OuterPiece<T>{pieces, like, static_cast<const T*>(like.data),
                              static_cast<const T*>(vectors), static_cast<T*>(out)});
  });
}

RX_END_TARGET

RX_EXPORT(Dot);
RX_EXPORT(WeightedSum);
RX_EXPORT(OuterProduct);

#endif  // KERNELS_CORE_RAGGED_DOT_H_
