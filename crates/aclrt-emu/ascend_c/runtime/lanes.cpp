// The mask register, and where each element of a vector instruction lies.
#include "element.h"

namespace aclrt_emu {

void ResetRegisters() { core->registers = Registers{}; }

void SetMaskCounts(bool counts) { core->registers.maskCounts = counts; }

void SetMaskBits(uint64_t high, uint64_t low) {
    core->registers.mask[0] = low;
    core->registers.mask[1] = high;
}

void SetMaskLength(int64_t length, bool isCount) {
    if (length < 0 || (!isCount && length > 128)) {
        Fail(Request::MISUSE, "a mask cannot have %" PRId64 " elements", length);
    }
    const auto ones = [](int64_t count) {
        return count <= 0 ? 0 : count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
    };
    SetMaskBits(isCount ? 0 : ones(length - 64), isCount ? length : ones(length));
}

uint64_t Load(const Local& tensor, uint64_t index) {
    const uint64_t size = tensor.type.size;
    return LoadBits(Bytes(tensor, index * size, size), size);
}

void Store(const Local& tensor, uint64_t index, uint64_t bits) {
    const uint64_t size = tensor.type.size;
    StoreBits(Bytes(tensor, index * size, size), size, bits);
}

uint64_t Plan::IndexIn(const Operand& operand, uint64_t repeat, uint64_t lane) const {
    if (operand.form == Operand::PACKED) {
        return repeat * width + lane;
    }
    const uint64_t perBlock = BLOCK_BYTES / operand.local.type.size;
    const uint64_t block = repeat * operand.repeatStride + lane / perBlock * operand.blockStride;
    return block * perBlock + lane % perBlock;
}

uint64_t Plan::Read(const Operand& operand, uint64_t repeat, uint64_t lane) const {
    return operand.form == Operand::SCALAR ? operand.bits
                                           : Load(operand.local, IndexIn(operand, repeat, lane));
}

Plan Begin(const char* call, const Lanes& lanes, uint64_t size,
           std::initializer_list<const Operand*> operands) {
    core->call = call;
    for (const Operand* operand : operands) {
        if (operand->form != Operand::SCALAR) {
            CheckUse(operand->local);
        }
    }
    const uint64_t width = REPEAT_BYTES / size;
    const auto length = static_cast<int64_t>(lanes.mask.low);
    Registers& registers = core->registers;
    const auto counted = [&](uint64_t count) {
        if (count > UINT32_MAX) {
            Fail(Request::MISUSE, "%s cannot work on %" PRId64 " elements", call,
                 static_cast<int64_t>(count));
        }
        return Plan{width, (count + width - 1) / width, count, {UINT64_MAX, UINT64_MAX}};
    };
    if (lanes.form == Lanes::COUNT) {
        // This form uses the register, and leaves it as it is at the start of a kernel.
        SetMaskCounts(false);
        SetMaskBits(UINT64_MAX, UINT64_MAX);
        return counted(length);
    }
    if (lanes.form == Lanes::MASK && lanes.mask.words != nullptr) {
        SetMaskBits(width > 64 ? lanes.mask.words[1] : 0, lanes.mask.words[0]);
    } else if (lanes.form == Lanes::MASK) {
        if (!registers.maskCounts && lanes.mask.low > width) {
            Fail(Request::MISUSE,
                 "%s has a mask of %" PRId64 " elements, and a repeat has %" PRIu64, call, length,
                 width);
        }
        SetMaskLength(length, registers.maskCounts);
    }
    if (registers.maskCounts) {
        return counted(registers.mask[0]);
    }
    if (lanes.repeats < 0 || width > 128) {
        Fail(Request::MISUSE,
             "%s cannot take a mask with %" PRId64 " repeats of %" PRIu64 " elements", call,
             lanes.repeats, width);
    }
    const auto repeats = static_cast<uint64_t>(lanes.repeats);
    return Plan{width, repeats, UINT64_MAX, {registers.mask[0], registers.mask[1]}};
}

}  // namespace aclrt_emu
