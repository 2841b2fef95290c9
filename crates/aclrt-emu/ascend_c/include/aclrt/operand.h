// How an instruction's operands are described to the runtime, whatever their C++ types.
#pragma once

#include "language.h"

namespace aclrt_emu {

// Local operands are laid out in blocks, and one repeat of a vector instruction covers eight.
constexpr uint64_t BLOCK_BYTES = 32;
constexpr uint64_t REPEAT_BYTES = 256;

enum class Kind : uint8_t { SIGNED, UNSIGNED, HALF, BFLOAT, FLOAT, OTHER };

struct Type {
    Kind kind = Kind::OTHER;
    uint32_t size = 1;
};

template <typename T>
constexpr Type TYPE_OF = {std::is_same_v<T, half>         ? Kind::HALF
                          : std::is_same_v<T, bfloat16_t> ? Kind::BFLOAT
                          : std::is_same_v<T, float>      ? Kind::FLOAT
                          : !std::is_integral_v<T>        ? Kind::OTHER
                          : std::is_signed_v<T>           ? Kind::SIGNED
                                                          : Kind::UNSIGNED,
                          sizeof(T)};

template <typename T>
concept Integer = std::is_integral_v<T>;
template <typename T>
concept Number = TYPE_OF<T>
.kind != Kind::OTHER;
template <typename T>
concept Real = Number<T> && !Integer<T>;

// A parameter of this type takes no part in deducing `T`.
template <typename T>
using Given = std::type_identity_t<T>;

template <typename T>
uint64_t BitsOf(T value) {
    static_assert(sizeof(T) <= sizeof(uint64_t));
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

// A position in the local buffer, with the bytes that a tensor there may reach.
struct Local {
    Type type;
    uint64_t offset = 0;
    uint64_t begin = 0;
    uint64_t end = 0;
    // For a queue's tensor, its buffer and which allocation of that buffer it is.
    int32_t buffer = -1;
    uint64_t lease = 0;
};

// A position in global memory. `length` bytes from `begin` were declared, unless it is 0.
struct Global {
    uint64_t address = 0;
    uint64_t begin = 0;
    uint64_t length = 0;
};

// A tensor or a scalar in a vector instruction. Strides count blocks.
struct Operand {
    enum Form : uint8_t { SCALAR, PACKED, STRIDED };

    Form form = SCALAR;
    Local local;
    uint64_t blockStride = 0;
    uint64_t repeatStride = 0;
    uint64_t bits = 0;
};

template <typename T>
Operand Scalar(T value) {
    return {Operand::SCALAR, Local{TYPE_OF<T>}, 0, 0, BitsOf(value)};
}

// A mask argument: the number of leading elements, or two words with a bit for each element.
struct Mask {
    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, uint64_t>>>
    Mask(T count) : low(static_cast<uint64_t>(count)) {}
    Mask(const uint64_t* bits) : words(bits) {}

    uint64_t low = 0;
    const uint64_t* words = nullptr;
};

// The elements that a vector instruction works on.
struct Lanes {
    enum Form : uint8_t { COUNT, MASK, REGISTER };

    Form form;
    Mask mask;
    int64_t repeats;
};

inline Lanes Count(int64_t count) { return {Lanes::COUNT, count, 0}; }

inline Lanes Repeats(bool setsMask, Mask mask, int64_t repeats) {
    return {setsMask ? Lanes::MASK : Lanes::REGISTER, mask, repeats};
}

// Ends the kernel with a finding unless `condition` holds.
void Require(bool condition, const char* otherwise);

}  // namespace aclrt_emu
