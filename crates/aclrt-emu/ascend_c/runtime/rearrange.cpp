// Instructions that move and choose elements, and comparisons.
#include "element.h"

namespace aclrt_emu {
namespace {

bool BitAt(const Local& bits, uint64_t index) {
    return (*Bytes(bits, index / 8, 1) >> index % 8 & 1) != 0;
}

// Patterns 1 and 2 keep one element of two, 3 to 6 one of four, and 7 all.
bool IsInPattern(uint64_t pattern, uint64_t lane) {
    Require(pattern >= 1 && pattern <= 7, "GatherMask has a pattern that is not 1 to 7");
    return pattern == 7 || (pattern <= 2 ? lane % 2 == pattern - 1 : lane % 4 == pattern - 3);
}

bool Holds(AscendC::CMPMODE mode, Type type, uint64_t first, uint64_t second) {
    const bool isEqual =
        IsReal(type) ? RealOf(type, first) == RealOf(type, second) : first == second;
    switch (mode) {
        case AscendC::CMPMODE::LT: return IsLess(type, first, second);
        case AscendC::CMPMODE::GT: return IsLess(type, second, first);
        case AscendC::CMPMODE::LE: return isEqual || IsLess(type, first, second);
        case AscendC::CMPMODE::GE: return isEqual || IsLess(type, second, first);
        case AscendC::CMPMODE::EQ: return isEqual;
        default: return !isEqual;
    }
}

}  // namespace

void FillBlocks(const Operand& target, const Local& source, uint64_t repeats) {
    const uint64_t perBlock = BLOCK_BYTES / source.type.size;
    const Lanes lanes = Count(static_cast<int64_t>(repeats * 8 * perBlock));
    const Plan plan = Begin("Brcb", lanes, source.type.size, {&target});
    CheckUse(source);
    WriteEach(plan, target, [&](uint64_t repeat, uint64_t lane) {
        return Load(source, repeat * 8 + lane / perBlock);
    });
}

void Stretch(const Local& target, Shape targetShape, const Local& source, Shape sourceShape) {
    core->call = "Broadcast";
    CheckUse(target);
    CheckUse(source);
    Require((sourceShape.rows == 1 || sourceShape.rows == targetShape.rows) &&
                (sourceShape.columns == 1 || sourceShape.columns == targetShape.columns),
            "Broadcast can stretch only an axis of length 1");
    for (uint64_t index = 0; index < targetShape.rows * targetShape.columns; ++index) {
        const uint64_t row = index / targetShape.columns % sourceShape.rows;
        const uint64_t column = index % targetShape.columns % sourceShape.columns;
        Store(target, index, Load(source, row * sourceShape.columns + column));
    }
}

void GatherAt(const Lanes& lanes, const Operand& target, const Local& source, uint64_t base,
              const Operand& offsets) {
    const uint64_t size = source.type.size;
    const Plan plan = Begin("Gather", lanes, size, {&target, &offsets});
    CheckUse(source);
    WriteEach(plan, target, [&](uint64_t repeat, uint64_t lane) {
        const uint64_t offset = base + plan.Read(offsets, repeat, lane);
        Require(offset % size == 0, "Gather has an offset that is not aligned to an element");
        return Load(source, offset / size);
    });
}

uint64_t KeepMarked(const Local& target, const Operand& source, const Operand& pattern,
                    uint64_t repeats, uint64_t perRepeat) {
    const Plan plan = Begin("GatherMask", Count(0), target.type.size, {&source, &pattern});
    CheckUse(target);
    uint64_t kept = 0;
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        const uint64_t firstBit = repeat * pattern.repeatStride * BLOCK_BYTES * 8;
        for (uint64_t lane = 0; lane < perRepeat; ++lane) {
            if (pattern.form == Operand::SCALAR ? IsInPattern(pattern.bits, lane)
                                                : BitAt(pattern.local, firstBit + lane)) {
                Store(target, kept++, plan.Read(source, repeat, lane));
            }
        }
    }
    return kept;
}

void CompareEach(const char* call, AscendC::CMPMODE mode, uint64_t count, const Local& bits,
                 const Operand& first, const Operand& second) {
    const Type type = first.local.type;
    const Plan plan = Begin(call, Count(static_cast<int64_t>(count)), type.size, {&first, &second});
    CheckUse(bits);
    Require(count % plan.width == 0, "a comparison's length must be aligned to 256 bytes");
    for (uint64_t index = 0; index < count; index += 8) {
        uint8_t byte = 0;
        for (uint64_t bit = 0; bit < 8; ++bit) {
            const uint64_t left = plan.Read(first, 0, index + bit);
            byte |= Holds(mode, type, left, plan.Read(second, 0, index + bit)) ? 1U << bit : 0;
        }
        *Bytes(bits, index / 8, 1) = byte;
    }
}

void Choose(AscendC::SELMODE mode, const Lanes& lanes, const Operand& target, const Local& bits,
            const Operand& first, const Operand& second) {
    const Plan plan = Begin("Select", lanes, target.local.type.size, {&target, &first, &second});
    CheckUse(bits);
    Require((mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE) == (second.form == Operand::SCALAR),
            "Select has a mode that does not suit its sources");
    // In this mode each repeat uses the same bits.
    const uint64_t step = mode == AscendC::SELMODE::VSEL_CMPMASK_SPR ? 0 : plan.width;
    WriteEach(plan, target, [&](uint64_t repeat, uint64_t lane) {
        return plan.Read(BitAt(bits, repeat * step + lane) ? first : second, repeat, lane);
    });
}

}  // namespace aclrt_emu
