// The state of the core that runs a block, and what the runtime's files offer each other.
//
// A launch is a process of its own, so a kernel's bug cannot harm the test. It has no global
// memory: it asks the emulator for each access, over the socket that is its standard input.
#pragma once

#include <cinttypes>
#include <cstring>
#include <vector>

#include "kernel_operator.h"

namespace aclrt_emu {

// Local memory that nothing has written. It is a NaN in each floating-point type.
constexpr uint8_t UNWRITTEN = 0xff;
constexpr int32_t EVENT_IDS = 8;
constexpr size_t EVENT_KINDS = static_cast<size_t>(AscendC::HardEvent::MAX);

// One buffer of a queue.
struct Buffer {
    enum State : uint8_t { IDLE, HELD, QUEUED };

    Local place;
    int32_t queue;
    State state;
};

struct Queue {
    uint32_t depth;
    uint32_t firstBuffer;
    uint32_t buffers;
    // Allocation goes round the buffers.
    uint32_t turn;
    std::vector<int32_t> queued;
};

struct Registers {
    bool maskCounts = false;
    uint64_t mask[2] = {UINT64_MAX, UINT64_MAX};
    Atomic atomic = Atomic::NONE;
    Type atomicType;
    bool hasPadBits = false;
    uint64_t padBits = 0;
    bool hasDequantScale = false;
    float dequantScale = 0;
};

struct Pipe {
    AscendC::TPipe* owner = nullptr;
    uint64_t usedBytes = 0;
    uint32_t buffersAt[4] = {};
    // A bit for each id.
    uint8_t takenEvents[EVENT_KINDS] = {};
};

struct Core {
    // The function that is running, for findings.
    const char* call = "";
    uint8_t* memory = nullptr;
    uint64_t capacity = 0;
    // No tensor has reached beyond this offset.
    uint64_t reach = 0;
    Registers registers;
    Pipe pipe;
    std::vector<Buffer> buffers;
    std::vector<Queue> queues;
    uint32_t pendingFlags[EVENT_KINDS][EVENT_IDS] = {};
};

extern Core* core;

constexpr uint64_t WholeBlocks(uint64_t bytes) {
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

// channel.cpp. The numbers are those of `Request` in `process.rs`.
enum class Request : uint64_t {
    READ,
    WRITE,
    ATOMIC_WRITE,
    // Checks a write that a pointer is about to make, and gives the bytes that are there now.
    CLAIM,
    BARRIER,
    DONE,
    OUT_OF_BOUNDS,
    MISUSE,
    STALL,
};
void Receive(void* into, uint64_t bytes);
// Sends `bytes` from `from` and then waits for as many in `into`. Either may be null.
void Ask(Request request, uint64_t address, uint64_t bytes, const void* from, void* into);
[[noreturn, gnu::format(printf, 2, 3)]] void Fail(Request finding, const char* format, ...);
void CatchSignals();
// From now on. 0 is no limit.
void LimitProcessorTime(uint64_t microseconds);

// pointers.cpp
uint64_t DeviceAddress(uint64_t pointer);
// Sends the emulator what pointers have written to a range of device addresses.
void Flush(uint64_t address, uint64_t bytes);
void FlushAll();

// local.cpp
// Checks that a tensor may be used now, and where it starts.
void CheckUse(const Local& tensor, uint64_t alignment = BLOCK_BYTES);
// Checks that `bytes` from `offset` on lie in the tensor's buffer.
uint8_t* Bytes(const Local& tensor, uint64_t offset, uint64_t bytes);

}  // namespace aclrt_emu
