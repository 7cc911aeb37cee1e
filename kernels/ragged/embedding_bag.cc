#include "kernels/core/ragged/embedding_bag.h"
#include "kernels/support/axis.h"
#include "ops/support/status.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/framework/resource_var.h"

namespace ragged_ext {
namespace {

Bags BagsOf(const AxisInput& ids, int64_t table_rows) {
  return {{ids.rows.data, ids.dtype == tf::DT_INT64}, ids.rows.splits, table_rows};
}

struct EmbeddingBagKernel : AxisKernel {
  explicit EmbeddingBagKernel(Construction* c)
      : AxisKernel(c), combiner(Choice<Combiner>(c, "combiner", {"sum", "mean", "sqrtn", "max"})) {}

  void Run(Call& call, const AxisInput& ids) const override {
    const tf::Tensor& params = call.Input(0);
    if (params.dtype() != tf::DT_RESOURCE) return Pool(call, params, ids);
    MergeDims(DimsOf(params), "the handle of params", {}, "a scalar");
    tf::core::RefCountPtr<tf::Var> variable;
    Check(tf::LookupResource(call.op(), *Data<tf::ResourceHandle>(params), &variable));
    const tf::tf_shared_lock lock(*variable->mu());
    if (!variable->is_initialized) Fail("params is not initialized");
    Pool(call, *variable->tensor(), ids);
  }

  void Pool(Call& call, const tf::Tensor& params, const AxisInput& ids) const {
    const Tensors weights = Inputs(call, "weights");
    const tf::DataType dtype = call.op()->expected_output_dtype(0);
    if (params.dtype() != dtype || (!weights.empty() && weights[0]->dtype() != dtype)) {
      Fail("params and weights must have dtype ", tf::DataTypeString(dtype));
    }
    const Dims table = DimsOf(params), dims = BagDims(table, ids.shape, DimsOf(weights));
    const BagJob job{BagsOf(ids, table[0]), params.data(),
                     Product({table.begin() + 1, table.end()}),
                     weights.empty() ? nullptr : weights[0]->data(), combiner};
    core::EmbeddingBag(call, job, DTypeOf(params.dtype()),
                       [&] { return call.Output(0, dims).data(); });
  }

  Combiner combiner;
};

int64_t TableRows(const Call& call) {
  const int64_t rows = ScalarInput(call, "table_rows");
  if (rows < 0) Fail("params cannot have ", rows, " rows");
  return rows;
}

struct BagGradientKernel : EmbeddingBagKernel {
  using EmbeddingBagKernel::EmbeddingBagKernel;

  void Run(Call& call, const AxisInput& ids) const override {
    const tf::Tensor& gradient = call.Input(0);
    const Tensors weights = Inputs(call, "weights");
    const tf::DataType dtype = gradient.dtype();
    if (combiner == Combiner::kMax || tf::DataTypeSize(dtype) < 4 ||
        (!weights.empty() && weights[0]->dtype() != dtype)) {
      Fail("this gradient is for sums, in float32 or float64");
    }
    const Dims item = BagGradientItem(DimsOf(gradient), ids.shape, DimsOf(weights));
    const BagJob job{BagsOf(ids, TableRows(call)), gradient.data(), Product(item),
                     weights.empty() ? nullptr : weights[0]->data(), combiner};
    core::EmbeddingBagGradient(call, job, DTypeOf(dtype), [&] {
      return call.Output(0, Chain({job.bags.table_rows}, item)).data();
    });
  }
};

struct DistinctIdsKernel : AxisKernel {
  using AxisKernel::AxisKernel;

  void Run(Call& call, const AxisInput& ids) const override {
    const int64_t table_rows = TableRows(call);
    BagDims({table_rows}, ids.shape, {});
    RaggedResult distinct(call, {}, 0);
    core::DistinctIds(call, BagsOf(ids, table_rows),
                      Data<int64_t>(call.Output(1, ids.shape.values)), distinct);
    distinct.Finish();
  }
};

RX_KERNEL(EmbeddingBagKernel, "EmbeddingBag");
RX_KERNEL(EmbeddingBagKernel, "VariableEmbeddingBag", "params");
RX_KERNEL(BagGradientKernel, "EmbeddingBagGrad", "table_rows");
RX_KERNEL(DistinctIdsKernel, "DistinctIds", "table_rows");

}  // namespace
}  // namespace ragged_ext
