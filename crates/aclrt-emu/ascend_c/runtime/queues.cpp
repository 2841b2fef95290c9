// The pipe, its queues and its events.
#include "core.h"

namespace aclrt_emu {
namespace {

Queue& QueueOf(const char* call, int32_t id) {
    core->call = call;
    if (id < 0) {
        Fail(Request::MISUSE, "%s is called on a queue before InitBuffer", call);
    }
    return core->queues.at(id);
}

// The buffer of a tensor that the kernel holds from this queue.
Buffer& HeldBuffer(int32_t queue, const Local& tensor) {
    if (tensor.buffer < 0 || core->buffers.at(tensor.buffer).queue != queue) {
        Fail(Request::MISUSE, "%s is given a tensor that is not from this queue", core->call);
    }
    CheckUse(tensor, 1);
    return core->buffers[tensor.buffer];
}

uint32_t& PendingFlags(const char* call, AscendC::HardEvent event, int32_t id) {
    if (id < 0 || id >= EVENT_IDS) {
        Fail(Request::MISUSE, "%s is given the event id %d, which is not 0 to 7", call, id);
    }
    return core->pendingFlags[static_cast<size_t>(event)][id];
}

}  // namespace

void UsePipe(AscendC::TPipe* pipe) {
    Require(pipe == nullptr || core->pipe.owner == nullptr || core->pipe.owner == pipe,
            "a second TPipe is made before the first is destroyed");
    core->pipe = Pipe{pipe};
}

AscendC::TPipe* CurrentPipe() { return core->pipe.owner; }

int32_t AddQueue(AscendC::TPosition position, uint32_t depth, uint32_t buffers, uint64_t bytes) {
    // Each buffer needs an event id of its own.
    uint32_t& total = core->pipe.buffersAt[static_cast<size_t>(position)];
    total += buffers;
    if (buffers == 0 || total > EVENT_IDS) {
        Fail(
            Request::MISUSE,
            "InitBuffer gives a queue %u buffers and its position %u in all; the limits are 1 to 8",
            buffers, total);
    }
    const auto id = static_cast<int32_t>(core->queues.size());
    const auto first = static_cast<uint32_t>(core->buffers.size());
    core->queues.push_back({depth == 0 ? buffers : depth, first, buffers, 0, {}});
    for (uint32_t index = first; index < first + buffers; ++index) {
        Local place = AddBuffer(bytes);
        place.buffer = static_cast<int32_t>(index);
        core->buffers.push_back({place, id, Buffer::IDLE});
    }
    return id;
}

Local Allocate(int32_t id) {
    Queue& queue = QueueOf("AllocTensor", id);
    for (uint32_t tried = 0; tried < queue.buffers; ++tried) {
        Buffer& buffer = core->buffers[queue.firstBuffer + queue.turn];
        queue.turn = (queue.turn + 1) % queue.buffers;
        if (buffer.state == Buffer::IDLE) {
            buffer.state = Buffer::HELD;
            ++buffer.place.lease;
            return buffer.place;
        }
    }
    Fail(Request::MISUSE,
         "AllocTensor finds all %u buffers of its queue in use; a FreeTensor may be missing",
         queue.buffers);
}

void Enqueue(int32_t id, const Local& tensor) {
    Queue& queue = QueueOf("EnQue", id);
    HeldBuffer(id, tensor).state = Buffer::QUEUED;
    if (queue.queued.size() == queue.depth) {
        Fail(Request::MISUSE, "EnQue finds its queue full, at a depth of %u", queue.depth);
    }
    queue.queued.push_back(tensor.buffer);
}

Local Dequeue(int32_t id) {
    Queue& queue = QueueOf("DeQue", id);
    Require(!queue.queued.empty(), "DeQue finds its queue empty");
    Buffer& buffer = core->buffers[queue.queued.front()];
    queue.queued.erase(queue.queued.begin());
    buffer.state = Buffer::HELD;
    return buffer.place;
}

void Free(int32_t id, const Local& tensor) {
    QueueOf("FreeTensor", id);
    HeldBuffer(id, tensor).state = Buffer::IDLE;
}

QueueState StateOf(const char* call, int32_t id) {
    const Queue& queue = QueueOf(call, id);
    uint32_t idle = 0;
    for (uint32_t index = 0; index < queue.buffers; ++index) {
        idle += core->buffers[queue.firstBuffer + index].state == Buffer::IDLE ? 1 : 0;
    }
    return {static_cast<uint32_t>(queue.queued.size()), queue.depth, idle};
}

void SetEvent(AscendC::HardEvent event, int32_t id) { ++PendingFlags("SetFlag", event, id); }

void WaitEvent(AscendC::HardEvent event, int32_t id) {
    uint32_t& pending = PendingFlags("WaitFlag", event, id);
    if (pending == 0) {
        Fail(Request::STALL, "WaitFlag waits for event %d, which no SetFlag has set", id);
    }
    --pending;
}

AscendC::TEventID FreeEvent(AscendC::HardEvent event, bool takes) {
    uint8_t& taken = core->pipe.takenEvents[static_cast<size_t>(event)];
    Require(taken != UINT8_MAX, "all 8 ids of an event are taken; a ReleaseEventID may be missing");
    const int id = __builtin_ctz(~taken);
    taken |= takes ? 1U << id : 0;
    return static_cast<AscendC::TEventID>(id);
}

void ReleaseEvent(AscendC::HardEvent event, int32_t id) {
    uint8_t& taken = core->pipe.takenEvents[static_cast<size_t>(event)];
    Require(id >= 0 && id < EVENT_IDS && (taken >> id & 1) != 0,
            "ReleaseEventID is given an id that AllocEventID did not give");
    taken &= ~(1U << id);
}

}  // namespace aclrt_emu
