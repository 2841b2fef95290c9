// Copies, and single values in global memory.
#include "element.h"

namespace aclrt_emu {
namespace {

// Checks a range against what `SetGlobalBuffer` declared, and gives its device address. The
// emulator checks it against the allocation.
uint64_t Reach(const Global& tensor, uint64_t offset, uint64_t bytes) {
    if (tensor.begin == 0) {
        Fail(Request::OUT_OF_BOUNDS, "%s uses a global tensor whose address is null or not set",
             core->call);
    }
    const uint64_t start = tensor.address - tensor.begin + offset;
    if (tensor.length != 0 && (start > tensor.length || bytes > tensor.length - start)) {
        Fail(Request::OUT_OF_BOUNDS,
             "%s reaches bytes %" PRId64 "..%" PRId64
             " of a global buffer that SetGlobalBuffer gave %" PRIu64 " bytes",
             core->call, static_cast<int64_t>(start), static_cast<int64_t>(start + bytes),
             tensor.length);
    }
    const uint64_t address = DeviceAddress(tensor.begin) + start;
    Flush(address, bytes);
    return address;
}

// Starts a copy, and gives the number of rows that have anything to move.
uint64_t BeginCopy(const char* call, const Local& tensor, const Rows& rows) {
    core->call = call;
    CheckUse(tensor);
    if (rows.count > 4095) {
        Fail(Request::MISUSE, "%s has %" PRIu64 " rows, and the limit is 4095", call, rows.count);
    }
    return rows.bytes == 0 ? 0 : rows.count;
}

// Fills what a row has before and after its `bytes` of data.
void Pad(uint8_t* row, uint64_t length, uint64_t bytes, uint64_t size, const Padding& padding) {
    const uint64_t left = padding.left * size;
    const Registers& registers = core->registers;
    uint64_t bits = registers.hasPadBits ? registers.padBits : UINT64_MAX;
    if (padding.hasValue) {
        // With no padding on either side, the hardware repeats the row's first element.
        bits = padding.left + padding.right > 0 ? padding.bits : LoadBits(row, size);
    }
    for (uint64_t index = 0; index < length; ++index) {
        if (index < left || index >= left + bytes) {
            row[index] = bits >> 8 * (index % size % 8);
        }
    }
}

void WriteAtomically(uint64_t address, const uint8_t* from, uint64_t bytes) {
    const Type type = core->registers.atomicType;
    const Atomic atomic = core->registers.atomic;
    const Op op = atomic == Atomic::ADD ? Op::ADD : atomic == Atomic::MAX ? Op::MAX : Op::MIN;
    if (address % type.size != 0 || bytes % type.size != 0) {
        Fail(Request::MISUSE, "%s is atomic, so its address and length must be aligned to %u bytes",
             core->call, type.size);
    }
    std::vector<uint8_t> values(bytes);
    Ask(Request::READ, address, bytes, nullptr, values.data());
    for (uint64_t at = 0; at < bytes; at += type.size) {
        const uint64_t before = LoadBits(&values[at], type.size);
        StoreBits(&values[at], type.size,
                  Combine(op, type, before, LoadBits(from + at, type.size)));
    }
    Ask(Request::ATOMIC_WRITE, address, bytes, values.data(), nullptr);
}

}  // namespace

void ReadGlobal(const char* call, const Global& tensor, void* into, uint64_t bytes) {
    core->call = call;
    Ask(Request::READ, Reach(tensor, 0, bytes), bytes, nullptr, into);
}

void WriteGlobal(const char* call, const Global& tensor, const void* from, uint64_t bytes) {
    core->call = call;
    Ask(Request::WRITE, Reach(tensor, 0, bytes), bytes, from, nullptr);
}

void CopyRows(const char* call, const Local& to, const Global& from, const Rows& rows,
              const Padding& padding) {
    const uint64_t count = BeginCopy(call, to, rows);
    const uint64_t left = padding.left * to.type.size;
    const uint64_t right = padding.right * to.type.size;
    Require(left <= BLOCK_BYTES && right <= BLOCK_BYTES, "DataCopyPad pads more than 32 bytes");
    const uint64_t length = WholeBlocks(left + rows.bytes + right);
    for (uint64_t index = 0; index < count; ++index) {
        uint8_t* row = Bytes(to, index * (length + rows.targetGap), length);
        const uint64_t address = Reach(from, index * (rows.bytes + rows.sourceGap), rows.bytes);
        Ask(Request::READ, address, rows.bytes, nullptr, row + left);
        if (length > rows.bytes) {
            Pad(row, length, rows.bytes, to.type.size, padding);
        }
    }
}

void CopyRows(const char* call, const Global& to, const Local& from, const Rows& rows) {
    const uint64_t count = BeginCopy(call, from, rows);
    const uint64_t pitch = WholeBlocks(rows.bytes) + rows.sourceGap;
    for (uint64_t index = 0; index < count; ++index) {
        const uint8_t* row = Bytes(from, index * pitch, rows.bytes);
        const uint64_t address = Reach(to, index * (rows.bytes + rows.targetGap), rows.bytes);
        if (core->registers.atomic == Atomic::NONE) {
            Ask(Request::WRITE, address, rows.bytes, row, nullptr);
        } else {
            WriteAtomically(address, row, rows.bytes);
        }
    }
}

void CopyRows(const char* call, const Local& to, const Local& from, const Rows& rows) {
    const uint64_t count = BeginCopy(call, to, rows);
    CheckUse(from);
    for (uint64_t index = 0; index < count; ++index) {
        memmove(Bytes(to, index * (rows.bytes + rows.targetGap), rows.bytes),
                Bytes(from, index * (rows.bytes + rows.sourceGap), rows.bytes), rows.bytes);
    }
}

void SetAtomic(Atomic operation, Type type) {
    core->registers.atomic = operation;
    core->registers.atomicType = type;
}

void SetPadBits(uint64_t bits) {
    core->registers.hasPadBits = true;
    core->registers.padBits = bits;
}

}  // namespace aclrt_emu
