// The 16-bit floating-point types, and rounding to any narrower format.
//
// The functions are static so that the runtime keeps its own optimised copies.
#pragma once

#include <cstdint>
#include <type_traits>

namespace AscendC {

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
};

}  // namespace AscendC

namespace aclrt_emu {

using AscendC::RoundMode;

struct Format {
    int exponentBits;
    int fractionBits;

    constexpr int Bias() const { return (1 << (exponentBits - 1)) - 1; }
    constexpr uint32_t Sign() const { return 1U << (exponentBits + fractionBits); }
    constexpr uint32_t Infinity() const { return Sign() - (1U << fractionBits); }
};

// A finite number: `magnitude` times two to the power of `exponent`.
struct Exact {
    bool negative;
    uint64_t magnitude;
    int exponent;
};

static constexpr Exact ExactOf(double value) {
    const auto bits = __builtin_bit_cast(uint64_t, value);
    const int exponent = static_cast<int>(bits >> 52 & 0x7ff);
    const uint64_t fraction = bits & ((1ULL << 52) - 1);
    const bool negative = bits >> 63 != 0;
    return exponent == 0 ? Exact{negative, fraction, -1074}
                         : Exact{negative, fraction | 1ULL << 52, exponent - 1075};
}

// The size of `value` in whole units of two to the power of `unit`. It must fit 64 bits.
static constexpr uint64_t RoundToUnits(Exact value, int unit, RoundMode mode) {
    const int shift = unit - value.exponent;
    if (shift <= 0) {
        return value.magnitude << -shift;
    }
    const uint64_t kept = shift < 64 ? value.magnitude >> shift : 0;
    const uint64_t lost = shift < 64 ? value.magnitude - (kept << shift) : value.magnitude;
    if (lost == 0) {
        return kept;
    }
    const uint64_t middle = shift <= 64 ? 1ULL << (shift - 1) : UINT64_MAX;
    switch (mode) {
        case RoundMode::CAST_FLOOR: return kept + (value.negative ? 1 : 0);
        case RoundMode::CAST_CEIL: return kept + (value.negative ? 0 : 1);
        case RoundMode::CAST_ROUND: return kept + (lost >= middle ? 1 : 0);
        case RoundMode::CAST_TRUNC: return kept;
        case RoundMode::CAST_ODD: return kept | 1;
        default: return kept + (lost > middle || (lost == middle && kept % 2 == 1) ? 1 : 0);
    }
}

static constexpr uint32_t Encode(Format format, Exact value, RoundMode mode) {
    const uint32_t sign = value.negative ? format.Sign() : 0;
    if (value.magnitude == 0) {
        return sign;
    }
    const int top = value.exponent + 63 - __builtin_clzll(value.magnitude);
    const int scale = top > -format.Bias() ? top : 1 - format.Bias();
    // The leading bit, and any carry from rounding, add to the exponent.
    const uint64_t bits =
        (static_cast<uint64_t>(scale + format.Bias() - 1) << format.fractionBits) +
        RoundToUnits(value, scale - format.fractionBits, mode);
    if (bits < format.Infinity()) {
        return sign | static_cast<uint32_t>(bits);
    }
    const bool inwards = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                         mode == (value.negative ? RoundMode::CAST_CEIL : RoundMode::CAST_FLOOR);
    return sign | (format.Infinity() - (inwards ? 1 : 0));
}

static constexpr uint32_t Encode(Format format, double value, RoundMode mode) {
    if (__builtin_isnan(value)) {
        return format.Sign() - 1;
    }
    if (__builtin_isinf(value)) {
        return (value < 0 ? format.Sign() : 0) | format.Infinity();
    }
    return Encode(format, ExactOf(value), mode);
}

static constexpr float Decode(Format format, uint32_t bits) {
    const uint32_t size = bits & (format.Sign() - 1);
    const uint32_t sign = size == bits ? 0 : 1U << 31;
    const uint32_t widened = sign | size << (23 - format.fractionBits);
    if (size >= format.Infinity()) {
        return __builtin_bit_cast(float, widened | 0x7f800000U);
    }
    // The product corrects the exponent's bias, and makes a subnormal number normal.
    const auto factor = static_cast<uint32_t>(254 - format.Bias()) << 23;
    return __builtin_bit_cast(float, widened) * __builtin_bit_cast(float, factor);
}

// Scalar arithmetic on these happens in `float`, and is rounded when the result is stored.
template <int EXPONENT_BITS, int FRACTION_BITS>
class Float16 {
public:
    Float16() = default;

    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, double>>>
    constexpr Float16(T value)
        : bits_(Encode(FORMAT, static_cast<double>(value), RoundMode::CAST_RINT)) {}

    constexpr operator float() const { return Decode(FORMAT, bits_); }

    constexpr Float16& operator+=(float other) { return *this = *this + other; }
    constexpr Float16& operator-=(float other) { return *this = *this - other; }
    constexpr Float16& operator*=(float other) { return *this = *this * other; }
    constexpr Float16& operator/=(float other) { return *this = *this / other; }

private:
    static constexpr Format FORMAT{EXPONENT_BITS, FRACTION_BITS};
    uint16_t bits_;
};

}  // namespace aclrt_emu
