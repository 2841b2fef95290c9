// The local buffer: sharing it out, and checking each access to it.
#include "core.h"

namespace aclrt_emu {

void CheckUse(const Local& tensor, uint64_t alignment) {
    if (tensor.end == 0) {
        Fail(Request::MISUSE, "%s uses a local tensor that has no memory", core->call);
    }
    if (tensor.offset % alignment != 0) {
        Fail(Request::MISUSE,
             "%s needs a local address that is aligned to %" PRIu64 " bytes, and gets %" PRIu64,
             core->call, alignment, tensor.offset);
    }
    if (tensor.buffer < 0) {
        return;
    }
    const Buffer& buffer = core->buffers.at(tensor.buffer);
    if (buffer.state == Buffer::IDLE || buffer.place.lease != tensor.lease) {
        Fail(Request::MISUSE, "%s uses a tensor after FreeTensor", core->call);
    }
    if (buffer.state == Buffer::QUEUED) {
        Fail(Request::MISUSE, "%s uses a tensor between EnQue and DeQue", core->call);
    }
}

uint8_t* Bytes(const Local& tensor, uint64_t offset, uint64_t bytes) {
    const uint64_t start = tensor.offset + offset;
    if (start < tensor.begin || start > tensor.end || bytes > tensor.end - start) {
        Fail(Request::OUT_OF_BOUNDS,
             "%s reaches bytes %" PRIu64 "..%" PRIu64 " of a local buffer of %" PRIu64 " bytes",
             core->call, start - tensor.begin, start - tensor.begin + bytes,
             tensor.end - tensor.begin);
    }
    return core->memory + start;
}

void* LocalElement(const char* call, const Local& tensor, uint64_t index) {
    core->call = call;
    CheckUse(tensor, 1);
    return Bytes(tensor, index * tensor.type.size, tensor.type.size);
}

uint64_t LocalAddress(const Local& tensor) {
    return reinterpret_cast<uint64_t>(core->memory) + tensor.offset;
}

Local LocalAt(const char* call, uint64_t offset, uint64_t bytes) {
    const uint64_t end = WholeBlocks(offset + bytes);
    if (end > core->capacity) {
        Fail(Request::OUT_OF_BOUNDS,
             "%s needs %" PRIu64 " bytes of local memory in all, and a core has %" PRIu64, call,
             end, core->capacity);
    }
    core->reach = end > core->reach ? end : core->reach;
    return {Type{}, offset, offset, end};
}

Local AddBuffer(uint64_t bytes) {
    Require(core->pipe.owner != nullptr, "InitBuffer is called on a TPipe that was destroyed");
    const Local place = LocalAt("InitBuffer", core->pipe.usedBytes, bytes);
    core->pipe.usedBytes = place.end;
    return place;
}

Local PartOfBuffer(const char* call, const Local& buffer, uint64_t offset, uint64_t bytes) {
    core->call = call;
    if (buffer.end == 0) {
        Fail(Request::MISUSE, "%s is called on a TBuf before InitBuffer", call);
    }
    Local part = buffer;
    part.offset += offset;
    CheckUse(part);
    Bytes(part, 0, bytes);
    return part;
}

}  // namespace aclrt_emu
