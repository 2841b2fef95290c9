// `TPipe`, which shares out the local buffer, and the queues and buffers that it sets up.
#pragma once

#include "system.h"
#include "tensor.h"

namespace AscendC {
class TPipe;
}

namespace aclrt_emu {

// A null pipe ends the use of the one before.
void UsePipe(AscendC::TPipe* pipe);
AscendC::TPipe* CurrentPipe();
Local AddBuffer(uint64_t bytes);
int32_t AddQueue(AscendC::TPosition position, uint32_t depth, uint32_t buffers, uint64_t bytes);
Local PartOfBuffer(const char* call, const Local& buffer, uint64_t offset, uint64_t bytes);

Local Allocate(int32_t queue);
void Enqueue(int32_t queue, const Local& tensor);
Local Dequeue(int32_t queue);
void Free(int32_t queue, const Local& tensor);

struct QueueState {
    uint32_t queued;
    uint32_t depth;
    uint32_t idle;
};
QueueState StateOf(const char* call, int32_t queue);

}  // namespace aclrt_emu

namespace AscendC {

template <TPosition FROM, TPosition TO, int32_t DEPTH, auto MASK = 0>
class TQueBind {
public:
    template <typename T>
    LocalTensor<T> AllocTensor() {
        return LocalTensor<T>(aclrt_emu::Allocate(id_));
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor) {
        tensor = AllocTensor<T>();
    }
    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor) {
        aclrt_emu::Enqueue(id_, tensor.local);
        return true;
    }
    template <typename T>
    LocalTensor<T> DeQue() {
        return LocalTensor<T>(aclrt_emu::Dequeue(id_));
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor) {
        tensor = DeQue<T>();
    }
    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor) {
        aclrt_emu::Free(id_, tensor.local);
    }

    int32_t GetTensorCountInQue() const { return aclrt_emu::StateOf(__func__, id_).queued; }
    bool HasTensorInQue() const { return aclrt_emu::StateOf(__func__, id_).queued > 0; }
    bool HasIdleBuffer() const { return aclrt_emu::StateOf(__func__, id_).idle > 0; }
    bool VacantInQue() const {
        const aclrt_emu::QueueState state = aclrt_emu::StateOf(__func__, id_);
        return state.queued < state.depth;
    }

private:
    friend class TPipe;
    int32_t id_ = -1;
};

template <TPosition POSITION, int32_t DEPTH, auto MASK = 0>
class TQue : public TQueBind<POSITION, POSITION, DEPTH, MASK> {};

template <TPosition POSITION = TPosition::VECCALC>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get() const {
        return Get<T>(place_.end > 0 ? (place_.end - place_.begin) / sizeof(T) : 1);
    }
    template <typename T>
    LocalTensor<T> Get(uint32_t count) const {
        return LocalTensor<T>(aclrt_emu::PartOfBuffer(__func__, place_, 0, count * sizeof(T)),
                              count);
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset) const {
        const uint64_t bytes = count * sizeof(T);
        return LocalTensor<T>(aclrt_emu::PartOfBuffer(__func__, place_, offset, bytes), count);
    }

private:
    friend class TPipe;
    aclrt_emu::Local place_;
};

class TPipe {
public:
    TPipe() { Init(); }
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() { Destroy(); }

    void Init() { aclrt_emu::UsePipe(this); }
    void Destroy() {
        if (aclrt_emu::CurrentPipe() == this) {
            aclrt_emu::UsePipe(nullptr);
        }
    }
    void DestroyWithoutPipeAll() { Destroy(); }
    void Reset() {
        Destroy();
        Init();
    }

    template <TPosition FROM, TPosition TO, int32_t DEPTH, auto MASK>
    bool InitBuffer(TQueBind<FROM, TO, DEPTH, MASK>& queue, uint8_t buffers, uint32_t bytes) {
        queue.id_ = aclrt_emu::AddQueue(FROM == TPosition::GM ? TO : FROM, DEPTH, buffers, bytes);
        return true;
    }
    template <TPosition POSITION>
    bool InitBuffer(TBuf<POSITION>& buffer, uint32_t bytes) {
        buffer.place_ = aclrt_emu::AddBuffer(bytes);
        return true;
    }

    TEventID FetchEventID(HardEvent event) { return aclrt_emu::FreeEvent(event, false); }
    template <HardEvent EVENT>
    TEventID FetchEventID() {
        return FetchEventID(EVENT);
    }
    template <HardEvent EVENT>
    TEventID AllocEventID() {
        return aclrt_emu::FreeEvent(EVENT, true);
    }
    template <HardEvent EVENT>
    void ReleaseEventID(TEventID id) {
        aclrt_emu::ReleaseEvent(EVENT, id);
    }
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
    aclrt_emu::Require(aclrt_emu::CurrentPipe() != nullptr, "GetTPipePtr finds no TPipe");
    return aclrt_emu::CurrentPipe();
}

namespace AscendC {
using ::GetTPipePtr;
}
