// Vector instructions that work element by element. Most have one form with a count, and one with
// a mask, a number of repeats and strides.
#pragma once

#include "mask.h"

namespace aclrt_emu {

enum class Op : uint8_t {
    COPY,
    // The first operand plus the element's index.
    INDEX,
    ADD,
    SUB,
    MUL,
    DIV,
    MAX,
    MIN,
    AND,
    OR,
    NOT,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    ABS,
    EXP,
    LN,
    SQRT,
    RSQRT,
    RECIPROCAL,
    CEIL,
    RELU,
    LEAKY_RELU,
    ADD_RELU,
    SUB_RELU,
    // The product of the operands, plus the target.
    MUL_ADD_TARGET,
    // The first operand times the target, plus the second.
    MUL_TARGET_ADD,
};

void Compute(const char* call, Op op, const Lanes& lanes, const Operand& target,
             const Operand& first, const Operand& second = {});
void Convert(RoundMode mode, const Lanes& lanes, const Operand& target, const Operand& source);
void SetDequantScale(float scale);

}  // namespace aclrt_emu

namespace AscendC {

// Says which source is the scalar, when both are tensors.
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;
struct BinaryDefaultType {};

}  // namespace AscendC

namespace aclrt_emu {

// Source number `INDEX` of an instruction that has a scalar on either side.
template <typename T, int INDEX, const AscendC::BinaryConfig& CONFIG, typename This, typename Other>
Operand EitherSide(const This& source, const Other& /*other*/, Operand::Form form,
                   const AscendC::UnaryRepeatParams& params = {}) {
    constexpr bool IS_TENSOR = std::is_same_v<This, AscendC::LocalTensor<T>>;
    constexpr bool OTHER_IS_TENSOR = std::is_same_v<Other, AscendC::LocalTensor<T>>;
    static_assert(IS_TENSOR || OTHER_IS_TENSOR, "a source must be a tensor of the target's type");
    if constexpr (!IS_TENSOR) {
        return Scalar(static_cast<T>(source));
    } else if constexpr (OTHER_IS_TENSOR && CONFIG.scalarTensorIndex == INDEX) {
        return Scalar(source.GetValue(0));
    } else {
        return {form, source.local, params.srcBlkStride, params.srcRepStride};
    }
}

}  // namespace aclrt_emu

namespace AscendC {

#define ACLRT_UNARY(Name, OP, Element)                                                    \
    template <aclrt_emu::Element T>                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count) {      \
        using namespace aclrt_emu;                                                        \
        Compute(#Name, Op::OP, Count(count), Packed(dst), Packed(src));                   \
    }                                                                                     \
    template <aclrt_emu::Element T, bool SETS_MASK = true>                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aclrt_emu::Mask mask, \
              uint8_t repeats, const UnaryRepeatParams& params) {                         \
        using namespace aclrt_emu;                                                        \
        Compute(#Name, Op::OP, Repeats(SETS_MASK, mask, repeats),                         \
                Strided(dst, params.dstBlkStride, params.dstRepStride),                   \
                Strided(src, params.srcBlkStride, params.srcRepStride));                  \
    }
ACLRT_UNARY(Abs, ABS, Number)
ACLRT_UNARY(Exp, EXP, Real)
ACLRT_UNARY(Ln, LN, Real)
ACLRT_UNARY(Not, NOT, Integer)
ACLRT_UNARY(Reciprocal, RECIPROCAL, Real)
ACLRT_UNARY(Relu, RELU, Number)
ACLRT_UNARY(Rsqrt, RSQRT, Real)
ACLRT_UNARY(Sqrt, SQRT, Real)
#undef ACLRT_UNARY

// The template's parameters come last. `U` is the type of the sources.
#define ACLRT_BINARY(Name, OP, U, ...)                                                           \
    template <__VA_ARGS__>                                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              int32_t count) {                                                                   \
        using namespace aclrt_emu;                                                               \
        Compute(#Name, Op::OP, Count(count), Packed(dst), Packed(src0), Packed(src1));           \
    }                                                                                            \
    template <__VA_ARGS__, bool SETS_MASK = true>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              aclrt_emu::Mask mask, uint8_t repeats, const BinaryRepeatParams& params) {         \
        using namespace aclrt_emu;                                                               \
        Compute(#Name, Op::OP, Repeats(SETS_MASK, mask, repeats),                                \
                Strided(dst, params.dstBlkStride, params.dstRepStride),                          \
                Strided(src0, params.src0BlkStride, params.src0RepStride),                       \
                Strided(src1, params.src1BlkStride, params.src1RepStride));                      \
    }
ACLRT_BINARY(Add, ADD, T, aclrt_emu::Number T)
ACLRT_BINARY(AddRelu, ADD_RELU, T, aclrt_emu::Number T)
ACLRT_BINARY(And, AND, T, aclrt_emu::Integer T)
ACLRT_BINARY(Div, DIV, T, aclrt_emu::Real T)
ACLRT_BINARY(FusedMulAdd, MUL_TARGET_ADD, T, aclrt_emu::Real T)
ACLRT_BINARY(Max, MAX, T, aclrt_emu::Number T)
ACLRT_BINARY(Min, MIN, T, aclrt_emu::Number T)
ACLRT_BINARY(Mul, MUL, T, aclrt_emu::Number T)
ACLRT_BINARY(MulAddDst, MUL_ADD_TARGET, U, aclrt_emu::Real T, aclrt_emu::Real U)
ACLRT_BINARY(Or, OR, T, aclrt_emu::Integer T)
ACLRT_BINARY(Sub, SUB, T, aclrt_emu::Number T)
ACLRT_BINARY(SubRelu, SUB_RELU, T, aclrt_emu::Number T)
#undef ACLRT_BINARY

// A tensor, then a scalar. The last arguments are as above.
#define ACLRT_THEN_SCALAR(Name, OP, U, ...)                                                     \
    template <__VA_ARGS__>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, aclrt_emu::Given<U> scalar, \
              int32_t count) {                                                                  \
        using namespace aclrt_emu;                                                              \
        Compute(#Name, Op::OP, Count(count), Packed(dst), Packed(src), Scalar(scalar));         \
    }                                                                                           \
    template <__VA_ARGS__, bool SETS_MASK = true>                                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, aclrt_emu::Given<U> scalar, \
              aclrt_emu::Mask mask, uint8_t repeats, const UnaryRepeatParams& params) {         \
        using namespace aclrt_emu;                                                              \
        Compute(#Name, Op::OP, Repeats(SETS_MASK, mask, repeats),                               \
                Strided(dst, params.dstBlkStride, params.dstRepStride),                         \
                Strided(src, params.srcBlkStride, params.srcRepStride), Scalar(scalar));        \
    }
ACLRT_THEN_SCALAR(Axpy, MUL_ADD_TARGET, U, aclrt_emu::Real T, aclrt_emu::Real U)
ACLRT_THEN_SCALAR(LeakyRelu, LEAKY_RELU, T, aclrt_emu::Real T)
ACLRT_THEN_SCALAR(ShiftLeft, SHIFT_LEFT, T, aclrt_emu::Integer T)
ACLRT_THEN_SCALAR(ShiftRight, SHIFT_RIGHT, T, aclrt_emu::Integer T)
#undef ACLRT_THEN_SCALAR

// A tensor and a scalar, in either order.
#define ACLRT_WITH_SCALAR(Name, OP, Element)                                                 \
    template <typename = BinaryDefaultType, bool SETS_MASK = true,                           \
              const BinaryConfig& CONFIG = DEFAULT_BINARY_CONFIG, aclrt_emu::Element T,      \
              typename A, typename B>                                                        \
    void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, int32_t count) {      \
        using namespace aclrt_emu;                                                           \
        Compute(#Name, Op::OP, SETS_MASK ? Count(count) : Repeats(false, 0, 1), Packed(dst), \
                EitherSide<T, 0, CONFIG>(src0, src1, Operand::PACKED),                       \
                EitherSide<T, 1, CONFIG>(src1, src0, Operand::PACKED));                      \
    }                                                                                        \
    template <typename = BinaryDefaultType, bool SETS_MASK = true,                           \
              const BinaryConfig& CONFIG = DEFAULT_BINARY_CONFIG, aclrt_emu::Element T,      \
              typename A, typename B>                                                        \
    void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, aclrt_emu::Mask mask, \
              uint8_t repeats, const UnaryRepeatParams& params) {                            \
        using namespace aclrt_emu;                                                           \
        Compute(#Name, Op::OP, Repeats(SETS_MASK, mask, repeats),                            \
                Strided(dst, params.dstBlkStride, params.dstRepStride),                      \
                EitherSide<T, 0, CONFIG>(src0, src1, Operand::STRIDED, params),              \
                EitherSide<T, 1, CONFIG>(src1, src0, Operand::STRIDED, params));             \
    }
ACLRT_WITH_SCALAR(Adds, ADD, Number)
ACLRT_WITH_SCALAR(Ands, AND, Integer)
ACLRT_WITH_SCALAR(Divs, DIV, Real)
ACLRT_WITH_SCALAR(Maxs, MAX, Number)
ACLRT_WITH_SCALAR(Mins, MIN, Number)
ACLRT_WITH_SCALAR(Muls, MUL, Number)
ACLRT_WITH_SCALAR(Ors, OR, Integer)
ACLRT_WITH_SCALAR(Subs, SUB, Number)
#undef ACLRT_WITH_SCALAR

#define ACLRT_FILL(Name, OP)                                                               \
    template <aclrt_emu::Number T>                                                         \
    void Name(const LocalTensor<T>& dst, aclrt_emu::Given<T> scalar, int32_t count) {      \
        using namespace aclrt_emu;                                                         \
        Compute(#Name, Op::OP, Count(count), Packed(dst), Scalar(scalar));                 \
    }                                                                                      \
    template <aclrt_emu::Number T, bool SETS_MASK = true>                                  \
    void Name(const LocalTensor<T>& dst, aclrt_emu::Given<T> scalar, aclrt_emu::Mask mask, \
              uint8_t repeats, uint16_t blockStride, uint8_t repeatStride) {               \
        using namespace aclrt_emu;                                                         \
        Compute(#Name, Op::OP, Repeats(SETS_MASK, mask, repeats),                          \
                Strided(dst, blockStride, repeatStride), Scalar(scalar));                  \
    }
ACLRT_FILL(CreateVecIndex, INDEX)
ACLRT_FILL(Duplicate, COPY)
#undef ACLRT_FILL

struct CopyRepeatParams {
    uint16_t dstStride = 1;
    uint16_t srcStride = 1;
    uint16_t dstRepeatSize = 8;
    uint16_t srcRepeatSize = 8;
};

template <aclrt_emu::Number T, bool SETS_MASK = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, aclrt_emu::Mask mask,
          uint8_t repeats, const CopyRepeatParams& params) {
    using namespace aclrt_emu;
    Compute(__func__, Op::COPY, Repeats(SETS_MASK, mask, repeats),
            Strided(dst, params.dstStride, params.dstRepeatSize),
            Strided(src, params.srcStride, params.srcRepeatSize));
}

template <aclrt_emu::Real T, bool REUSES_SOURCE = false>
void Ceil(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    using namespace aclrt_emu;
    Compute(__func__, Op::CEIL, Count(count), Packed(dst), Packed(src));
}

template <aclrt_emu::Real T, bool REUSES_SOURCE = false>
void Ceil(const LocalTensor<T>& dst, const LocalTensor<T>& src,
          const LocalTensor<uint8_t>& /*scratch*/, uint32_t count) {
    Ceil(dst, src, count);
}

template <aclrt_emu::Number T, aclrt_emu::Number U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count) {
    using namespace aclrt_emu;
    Convert(mode, Count(count), Packed(dst), Packed(src));
}

template <aclrt_emu::Number T, aclrt_emu::Number U, bool SETS_MASK = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode,
          aclrt_emu::Mask mask, uint8_t repeats, const UnaryRepeatParams& params) {
    using namespace aclrt_emu;
    Convert(mode, Repeats(SETS_MASK, mask, repeats),
            Strided(dst, params.dstBlkStride, params.dstRepStride),
            Strided(src, params.srcBlkStride, params.srcRepStride));
}

// The factor for each later `Cast` from `int32_t` to `half`.
inline void SetDeqScale(half scale) { aclrt_emu::SetDequantScale(scale); }

}  // namespace AscendC
