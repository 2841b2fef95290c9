// Single elements, held as the low bits of a word, and the elements that an instruction visits.
#pragma once

#include "core.h"

namespace aclrt_emu {

// The most elements in one repeat.
constexpr uint64_t MOST_LANES = REPEAT_BYTES;

inline bool IsReal(Type type) { return type.kind != Kind::SIGNED && type.kind != Kind::UNSIGNED; }

inline Format FormatOf(Type type) {
    return type.kind == Kind::HALF ? Format{5, 10} : Format{8, type.kind == Kind::BFLOAT ? 7 : 23};
}

inline double RealOf(Type type, uint64_t bits) {
    return Decode(FormatOf(type), static_cast<uint32_t>(bits));
}

inline uint64_t Nearest(Type type, double value) {
    return Encode(FormatOf(type), value, RoundMode::CAST_RINT);
}

// An integer's bits, with the sign extended if its type has one.
inline uint64_t Widened(Type type, uint64_t bits) {
    const uint64_t sign = type.kind == Kind::SIGNED ? 1ULL << (8 * type.size - 1) : 0;
    const uint64_t all = UINT64_MAX >> (64 - 8 * type.size);
    return ((bits & all) ^ sign) - sign;
}

inline bool IsLess(Type type, uint64_t first, uint64_t second) {
    if (IsReal(type)) {
        return RealOf(type, first) < RealOf(type, second);
    }
    const uint64_t bias = type.kind == Kind::SIGNED ? 1ULL << 63 : 0;
    return Widened(type, first) + bias < Widened(type, second) + bias;
}

inline uint64_t LoadBits(const uint8_t* from, uint64_t size) {
    uint64_t bits = 0;
    for (uint64_t byte = 0; byte < size; ++byte) {
        bits |= uint64_t{from[byte]} << 8 * byte;
    }
    return bits;
}

inline void StoreBits(uint8_t* to, uint64_t size, uint64_t bits) {
    for (uint64_t byte = 0; byte < size; ++byte) {
        to[byte] = bits >> 8 * byte;
    }
}

// lanes.cpp
uint64_t Load(const Local& tensor, uint64_t index);
void Store(const Local& tensor, uint64_t index, uint64_t bits);

// Which elements of each repeat take part.
struct Plan {
    // Elements in one repeat.
    uint64_t width;
    uint64_t repeats;
    // No element from this index on takes part.
    uint64_t count;
    uint64_t mask[2];

    bool Has(uint64_t repeat, uint64_t lane) const {
        return repeat * width + lane < count && (mask[lane / 64 % 2] >> lane % 64 & 1) != 0;
    }
    uint64_t IndexIn(const Operand& operand, uint64_t repeat, uint64_t lane) const;
    uint64_t Read(const Operand& operand, uint64_t repeat, uint64_t lane) const;
};

// Starts an instruction whose widest element has `size` bytes, and checks its operands.
Plan Begin(const char* call, const Lanes& lanes, uint64_t size,
           std::initializer_list<const Operand*> operands);

// Writes what `result(repeat, lane)` gives for each element. A repeat reads all before it writes.
template <typename Result>
void WriteEach(const Plan& plan, const Operand& target, Result result) {
    uint64_t results[MOST_LANES];
    for (uint64_t repeat = 0; repeat < plan.repeats; ++repeat) {
        for (uint64_t lane = 0; lane < plan.width; ++lane) {
            results[lane] = plan.Has(repeat, lane) ? result(repeat, lane) : 0;
        }
        for (uint64_t lane = 0; lane < plan.width; ++lane) {
            if (plan.Has(repeat, lane)) {
                Store(target.local, plan.IndexIn(target, repeat, lane), results[lane]);
            }
        }
    }
}

// arithmetic.cpp. The result of `op` on two elements of one type.
uint64_t Combine(Op op, Type type, uint64_t first, uint64_t second);

}  // namespace aclrt_emu
