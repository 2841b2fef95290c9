// Element-wise instructions and casts.
//
// A floating-point result is computed in `double` and rounded once. Integers wrap around, except
// in a cast, which saturates.
#include "element.h"

namespace aclrt_emu {
namespace {

double OnReals(Op op, double first, double second, double target) {
    switch (op) {
        case Op::INDEX:
        case Op::ADD: return first + second;
        case Op::SUB: return first - second;
        case Op::MUL: return first * second;
        case Op::DIV: return first / second;
        case Op::MAX: return first < second || __builtin_isnan(second) ? second : first;
        case Op::MIN: return second < first || __builtin_isnan(second) ? second : first;
        case Op::ABS: return __builtin_fabs(first);
        case Op::EXP: return __builtin_exp(first);
        case Op::LN: return __builtin_log(first);
        case Op::SQRT: return __builtin_sqrt(first);
        case Op::RSQRT: return 1 / __builtin_sqrt(first);
        case Op::RECIPROCAL: return 1 / first;
        case Op::CEIL: return __builtin_ceil(first);
        case Op::RELU: return first <= 0 ? 0 : first;
        case Op::LEAKY_RELU: return first < 0 ? first * second : first;
        case Op::ADD_RELU: return first + second <= 0 ? 0 : first + second;
        case Op::SUB_RELU: return first - second <= 0 ? 0 : first - second;
        case Op::MUL_ADD_TARGET: return first * second + target;
        case Op::MUL_TARGET_ADD: return first * target + second;
        default: Fail(Request::MISUSE, "%s does not take floating-point numbers", core->call);
    }
}

uint64_t OnIntegers(Op op, Type type, uint64_t first, uint64_t second) {
    const auto relu = [&](uint64_t value) { return IsLess(type, value, 0) ? 0 : value; };
    const uint64_t fill = IsLess(type, first, 0) ? UINT64_MAX : 0;
    switch (op) {
        case Op::INDEX:
        case Op::ADD: return first + second;
        case Op::SUB: return first - second;
        case Op::MUL: return first * second;
        case Op::MAX: return IsLess(type, first, second) ? second : first;
        case Op::MIN: return IsLess(type, second, first) ? second : first;
        case Op::AND: return first & second;
        case Op::OR: return first | second;
        case Op::NOT: return ~first;
        case Op::SHIFT_LEFT: return second < 64 ? first << second : 0;
        case Op::SHIFT_RIGHT:
            return second < 64 ? ((Widened(type, first) ^ fill) >> second) ^ fill : fill;
        case Op::ABS: return (first ^ fill) - fill;
        case Op::RELU: return relu(first);
        case Op::ADD_RELU: return relu(first + second);
        case Op::SUB_RELU: return relu(first - second);
        default: Fail(Request::MISUSE, "%s does not take integers", core->call);
    }
}

uint64_t Saturated(Type type, Exact value, RoundMode mode) {
    const uint64_t all = UINT64_MAX >> (64 - 8 * type.size);
    const uint64_t highest = type.kind == Kind::SIGNED ? all / 2 : all;
    const uint64_t limit = value.negative ? all - highest : highest;
    const bool isHuge = value.magnitude != 0 && value.exponent > __builtin_clzll(value.magnitude);
    const uint64_t size = isHuge ? limit : RoundToUnits(value, 0, mode);
    const uint64_t kept = size < limit ? size : limit;
    return value.negative ? -kept : kept;
}

uint64_t Converted(Type to, Type from, uint64_t bits, RoundMode mode) {
    if (!IsReal(from)) {
        const bool negative = IsLess(from, bits, 0);
        const Exact value{negative, negative ? -Widened(from, bits) : bits, 0};
        return IsReal(to) ? Encode(FormatOf(to), value, mode) : Saturated(to, value, mode);
    }
    const double value = RealOf(from, bits);
    if (!IsReal(to)) {
        return __builtin_isnan(value) ? 0 : Saturated(to, ExactOf(value), mode);
    }
    // Within one type, a cast rounds to a whole number.
    if (to.kind == from.kind && __builtin_fabs(value) < 0x1p24) {
        const Exact exact = ExactOf(value);
        return Encode(FormatOf(to), Exact{exact.negative, RoundToUnits(exact, 0, mode), 0}, mode);
    }
    return Encode(FormatOf(to), value, mode);
}

}  // namespace

uint64_t Combine(Op op, Type type, uint64_t first, uint64_t second) {
    return IsReal(type) ? Nearest(type, OnReals(op, RealOf(type, first), RealOf(type, second), 0))
                        : OnIntegers(op, type, first, second);
}

void Compute(const char* call, Op op, const Lanes& lanes, const Operand& target,
             const Operand& first, const Operand& second) {
    const Type type = target.local.type;
    const Type from = first.local.type;
    const uint64_t size = type.size > from.size ? type.size : from.size;
    const Plan plan = Begin(call, lanes, size, {&target, &first, &second});
    // For `Copy` alone, the counter is for each repeat and not for all of them.
    if (op == Op::COPY && first.form == Operand::STRIDED && core->registers.maskCounts) {
        for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
            for (uint64_t lane = 0; lane < plan.count; ++lane) {
                Store(target.local, plan.IndexIn(target, repeat, lane),
                      plan.Read(first, repeat, lane));
            }
        }
        return;
    }
    const bool readsTarget = op == Op::MUL_ADD_TARGET || op == Op::MUL_TARGET_ADD;
    WriteEach(plan, target, [&](uint64_t repeat, uint64_t lane) {
        const uint64_t left = plan.Read(first, repeat, lane);
        if (op == Op::COPY) {
            return left;
        }
        const bool isIndex = op == Op::INDEX;
        const uint64_t right =
            isIndex ? repeat * plan.width + lane : plan.Read(second, repeat, lane);
        if (!IsReal(type)) {
            return OnIntegers(op, type, left, right);
        }
        const double other = isIndex ? static_cast<double>(right) : RealOf(from, right);
        const double before = readsTarget ? RealOf(type, plan.Read(target, repeat, lane)) : 0;
        return Nearest(type, OnReals(op, RealOf(from, left), other, before));
    });
}

void Convert(RoundMode mode, const Lanes& lanes, const Operand& target, const Operand& source) {
    const Type to = target.local.type;
    const Type from = source.local.type;
    const uint64_t size = to.size > from.size ? to.size : from.size;
    const Plan plan = Begin("Cast", lanes, size, {&target, &source});
    const bool isScaled = to.kind == Kind::HALF && from.kind == Kind::SIGNED && from.size == 4;
    Require(!isScaled || core->registers.hasDequantScale,
            "Cast from int32_t to half needs SetDeqScale first");
    WriteEach(plan, target, [&](uint64_t repeat, uint64_t lane) {
        const uint64_t bits = plan.Read(source, repeat, lane);
        const double scale = core->registers.dequantScale;
        return isScaled ? Nearest(to, static_cast<int32_t>(bits) * scale)
                        : Converted(to, from, bits, mode);
    });
}

void SetDequantScale(float scale) {
    core->registers.hasDequantScale = true;
    core->registers.dequantScale = scale;
}

}  // namespace aclrt_emu
