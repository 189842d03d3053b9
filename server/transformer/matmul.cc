#include "server/transformer/matmul.h"

#include <map>
#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>
#include <utility>

// Declared here, as not every compiler comes with omp.h.
extern "C" void omp_set_num_threads(int threads);

namespace scorenet {
namespace {

using Type = dnnl::memory::data_type;
using Tag = dnnl::memory::format_tag;
using Layout = dnnl::memory::desc;

const dnnl::engine& Engine() {
  // Never destroyed, as other threads' primitives may outlive the statics.
  static const auto* const engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  // The work is already spread over Scorenet's own pools.
  [[maybe_unused]] thread_local const bool is_single = (omp_set_num_threads(1), true);
  return *engine;
}

dnnl::stream& Stream() {
  thread_local dnnl::stream stream(Engine());
  return stream;
}

Type TypeOf(Precision precision, Type if_int8) {
  return precision == Precision::kFloat      ? Type::f32
         : precision == Precision::kBfloat16 ? Type::bf16
                                             : if_int8;
}

bool CpuHas([[maybe_unused]] dnnl::cpu_isa isa) {
#ifdef __x86_64__
  return (std::to_underlying(dnnl::get_effective_cpu_isa()) & std::to_underlying(isa)) ==
         std::to_underlying(isa);
#else
  // oneDNN uses the same bits for other processors' features.
  return false;
#endif
}

// How a product is put to oneDNN.
enum class Form {
  kMatmul,
  // With AVX2, its matmul packs the weights anew in every call, and takes up to half as long again as the
  // same product does as a 1x1 convolution.
  kConvolution,
  // Adds the product of the transposed left operand to the sums.
  kAddTransposed,
};

Form PackedForm() {
  return CpuHas(dnnl::cpu_isa::avx2) && !CpuHas(dnnl::cpu_isa::avx512_core) ? Form::kConvolution
                                                                            : Form::kMatmul;
}

// Of a left operand or of the sums.
Layout RowsLayout(Form form, size_t rows, size_t cols, Type type, bool is_transposed = false) {
  const auto [n, k] = std::pair<int64_t, int64_t>(rows, cols);
  if (form == Form::kConvolution) return {{1, k, 1, n}, type, Tag::nhwc};
  return {{n, k}, type, is_transposed ? Tag::ba : Tag::ab};
}

// `order` is Tag::ab, Tag::ba or Tag::any.
Layout RightLayout(Form form, const MatmulShape& shape, Type type, Tag order) {
  const auto [depth, width] = std::pair<int64_t, int64_t>(shape.depth, shape.width);
  if (form != Form::kConvolution) return {{depth, width}, type, order};
  return {{width, depth, 1, 1}, type, order == Tag::ab ? Tag::iohw : order == Tag::ba ? Tag::oihw : order};
}

template <typename Primitive, typename... Arguments>
dnnl::primitive_desc PlanOf(const dnnl::primitive_attr& attributes, const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR < 3
  return typename Primitive::primitive_desc(typename Primitive::desc(arguments...), attributes, Engine());
#else
  return typename Primitive::primitive_desc(Engine(), arguments..., attributes);
#endif
}

dnnl::primitive_desc Plan(Form form, const MatmulShape& shape, const Layout& right) {
  const Layout left = RowsLayout(form, shape.rows, shape.depth, TypeOf(shape.precision, Type::u8),
                                 form == Form::kAddTransposed);
  const Layout sums =
      RowsLayout(form, shape.rows, shape.width, shape.precision == Precision::kInt8 ? Type::s32 : Type::f32);
  dnnl::primitive_attr attributes;
  // Threads share the generated code, so each must bring its own scratch space.
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  dnnl::post_ops operations;
  if (form == Form::kAddTransposed) operations.append_sum();
  attributes.set_post_ops(operations);
  if (form != Form::kConvolution) return PlanOf<dnnl::matmul>(attributes, left, right, sums);
  const dnnl::memory::dims strides = {1, 1};
  const dnnl::memory::dims padding = {0, 0};
  return PlanOf<dnnl::convolution_forward>(attributes, dnnl::prop_kind::forward_inference,
                                           dnnl::algorithm::convolution_direct, left, right, sums, strides,
                                           padding, padding);
}

// The layout that oneDNN prefers for a usual number of rows.
Layout PackedLayout(MatmulShape shape) {
  shape.rows = 64;
  return Plan(PackedForm(), shape,
              RightLayout(PackedForm(), shape, TypeOf(shape.precision, Type::s8), Tag::any))
      .weights_desc();
}

dnnl::memory Unbound(const Layout& layout) { return {layout, Engine(), DNNL_MEMORY_NONE}; }

// A product that is ready to run on this thread.
class PreparedProduct {
 public:
  explicit PreparedProduct(const dnnl::primitive_desc& plan)
      : primitive_(plan),
        scratch_bytes_(plan.scratchpad_desc().get_size()),
        arguments_{{DNNL_ARG_SRC, Unbound(plan.src_desc())},
                   {DNNL_ARG_WEIGHTS, Unbound(plan.weights_desc())},
                   {DNNL_ARG_DST, Unbound(plan.dst_desc())},
                   {DNNL_ARG_SCRATCHPAD, Unbound(plan.scratchpad_desc())}} {}

  void Run(const void* left, const void* right, void* sums) {
    thread_local Array<uint8_t> scratch;
    if (scratch.size() < scratch_bytes_) scratch.resize(scratch_bytes_);
    arguments_[DNNL_ARG_SRC].set_data_handle(const_cast<void*>(left));
    arguments_[DNNL_ARG_WEIGHTS].set_data_handle(const_cast<void*>(right));
    arguments_[DNNL_ARG_DST].set_data_handle(sums);
    arguments_[DNNL_ARG_SCRATCHPAD].set_data_handle(scratch.data());
    primitive_.execute(Stream(), arguments_);
  }

 private:
  dnnl::primitive primitive_;
  size_t scratch_bytes_;
  std::unordered_map<int, dnnl::memory> arguments_;
};

// This thread's product of that shape. `make_plan` is called the first time.
template <typename MakePlan>
PreparedProduct& Prepare(const MatmulShape& shape, const MakePlan& make_plan) {
  constexpr size_t kMaxShapes = 512;
  thread_local std::map<MatmulShape, PreparedProduct> prepared;
  if (const auto found = prepared.find(shape); found != prepared.end()) return found->second;
  if (prepared.size() >= kMaxShapes) prepared.clear();
  return prepared.emplace(shape, make_plan()).first->second;
}

}  // namespace

Precision FastestTrainingPrecision() {
  return CpuHas(dnnl::cpu_isa::avx512_core_bf16) ? Precision::kBfloat16 : Precision::kFloat;
}

void PackRight(MatmulShape shape, const void* plain, bool is_transposed, Array<uint8_t>& packed) {
  const Layout layout = PackedLayout(shape);
  packed.resize(layout.get_size());
  const Type type = shape.precision == Precision::kInt8 ? Type::s8 : Type::f32;
  dnnl::memory from(RightLayout(PackedForm(), shape, type, is_transposed ? Tag::ba : Tag::ab), Engine(),
                    const_cast<void*>(plain));
  dnnl::memory to(layout, Engine(), packed.data());
  dnnl::reorder(from, to).execute(Stream(), from, to);
}

void MultiplyPacked(const MatmulShape& shape, const void* left, const void* packed_right, void* sums) {
  Prepare(shape, [&] {
    return Plan(PackedForm(), shape, PackedLayout(shape));
  }).Run(left, packed_right, sums);
}

void AddTransposedProduct(const MatmulShape& shape, const void* left, const void* right, float* sums) {
  constexpr Form kForm = Form::kAddTransposed;
  Prepare(shape, [&] {
    return Plan(kForm, shape, RightLayout(kForm, shape, TypeOf(shape.precision, Type::s8), Tag::ab));
  }).Run(left, right, sums);
}

}  // namespace scorenet
