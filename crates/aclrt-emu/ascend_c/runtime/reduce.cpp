// Reductions. They combine neighbours in a binary tree, and round to the element type at each step.
#include "element.h"

namespace aclrt_emu {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

// The result for some of the elements.
struct Partial {
    bool exists;
    uint64_t bits;
    uint64_t index;
};

Partial Fold(ReduceType reduction, Type type, const Partial* parts, uint64_t count) {
    if (count <= 1) {
        return count == 0 ? Partial{} : *parts;
    }
    const uint64_t middle = (count + 1) / 2;
    const Partial left = Fold(reduction, type, parts, middle);
    const Partial right = Fold(reduction, type, parts + middle, count - middle);
    if (!left.exists || !right.exists) {
        return left.exists ? left : right;
    }
    if (reduction == ReduceType::SUM) {
        return {true, Combine(Op::ADD, type, left.bits, right.bits), 0};
    }
    const bool isNan = IsReal(type) && __builtin_isnan(RealOf(type, right.bits));
    const bool isBetter = reduction == ReduceType::MAX ? IsLess(type, left.bits, right.bits)
                                                       : IsLess(type, right.bits, left.bits);
    return isBetter || isNan ? right : left;
}

uint64_t ResultBytes(ReduceOrder order, uint64_t size) {
    return order == ReduceOrder::ORDER_ONLY_VALUE   ? size
           : order == ReduceOrder::ORDER_ONLY_INDEX ? sizeof(uint32_t)
                                                    : 2 * size;
}

void StoreResult(const Local& target, uint64_t position, ReduceOrder order, const Partial& result) {
    if (!result.exists) {
        return;
    }
    const uint64_t size = target.type.size;
    const uint64_t bytes = ResultBytes(order, size);
    uint8_t* to = Bytes(target, position * bytes, bytes);
    if (order == ReduceOrder::ORDER_ONLY_VALUE || order == ReduceOrder::ORDER_ONLY_INDEX) {
        StoreBits(to, bytes, order == ReduceOrder::ORDER_ONLY_VALUE ? result.bits : result.index);
        return;
    }
    const bool isValueFirst = order == ReduceOrder::ORDER_VALUE_INDEX;
    StoreBits(to, size, isValueFirst ? result.bits : result.index);
    StoreBits(to + size, size, isValueFirst ? result.index : result.bits);
}

}  // namespace

void Reduce(const char* call, const Reduction& reduction, const Lanes& lanes, const Local& target,
            const Operand& source) {
    const Type type = source.local.type;
    const Plan plan = Begin(call, lanes, type.size, {&source});
    const bool isAll = reduction.group == Group::ALL;
    if (!isAll && lanes.repeats > UINT8_MAX) {
        Fail(Request::MISUSE, "%s has %" PRId64 " repeats, and the limit is 255", call,
             lanes.repeats);
    }
    const uint64_t each = reduction.group == Group::PAIR    ? 2
                          : reduction.group == Group::BLOCK ? BLOCK_BYTES / type.size
                                                            : plan.width;
    const uint64_t groups = plan.width / each;
    const uint64_t repeatBytes = groups * ResultBytes(reduction.order, type.size);
    CheckUse(target, repeatBytes < BLOCK_BYTES ? repeatBytes : BLOCK_BYTES);

    std::vector<Partial> ofRepeats;
    Partial parts[MOST_LANES];
    for (uint64_t repeat = 0; repeat < plan.repeats; ++repeat) {
        for (uint64_t lane = 0; lane < plan.width; ++lane) {
            const bool has = plan.Has(repeat, lane);
            parts[lane] = {has, has ? plan.Read(source, repeat, lane) : 0,
                           isAll ? repeat * plan.width + lane : lane};
        }
        for (uint64_t group = 0; group < groups; ++group) {
            const Partial result = Fold(reduction.type, type, parts + group * each, each);
            if (isAll) {
                ofRepeats.push_back(result);
            } else {
                const uint64_t position = repeat * reduction.targetStride * groups + group;
                StoreResult(target, position, reduction.order, result);
            }
        }
    }
    const Partial total = Fold(reduction.type, type, ofRepeats.data(), ofRepeats.size());
    StoreResult(target, 0, reduction.order, total);
}

}  // namespace aclrt_emu
