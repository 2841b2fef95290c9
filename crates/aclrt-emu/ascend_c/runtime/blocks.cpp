// The program: it runs the blocks of one launch in turn. A turn lasts until the block ends,
// reaches `SyncAll`, or may be polling for another block.
#include <sys/mman.h>
#include <ucontext.h>

#include "core.h"

int64_t block_idx = 0;
int64_t block_num = 0;

namespace aclrt_emu {

Core* core = nullptr;

namespace {

// `Launch` in `process.rs`. The packed arguments follow.
struct Settings {
    uint64_t entry;
    uint64_t blocks;
    uint64_t cores;
    uint64_t localBytes;
    uint64_t microseconds;
    uint64_t argumentBytes;
};

struct Block {
    enum State : uint8_t { ENDED, READY, WAITING };

    State state;
    Core core;
    ucontext_t context;
    uint8_t* stack;
    int64_t index;
};

constexpr size_t STACK_BYTES = 1 << 20;

Settings settings;
std::vector<const uint8_t*> arguments;
ucontext_t scheduler;
Block* running = nullptr;
// How many blocks were in `SyncAll` when no other could run.
int64_t arrived = 0;

// A kernel's file adds to this before `main`, perhaps before this file's own variables are ready.
std::vector<Entry>& Entries() {
    static std::vector<Entry> entries;
    return entries;
}

// Memory that has none on either side, so that a pointer which leaves it crashes.
uint8_t* Guarded(size_t bytes) {
    constexpr size_t GUARD = 1 << 20;
    void* all = mmap(nullptr, bytes + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Require(all != MAP_FAILED, "the host has no memory for another block");
    uint8_t* inner = static_cast<uint8_t*>(all) + GUARD;
    Require(mprotect(inner, bytes, PROT_READ | PROT_WRITE) == 0, "the host refuses more memory");
    return inner;
}

Block* TakeFirst(std::vector<Block*>& blocks) {
    Block* first = blocks.front();
    blocks.erase(blocks.begin());
    return first;
}

void RunKernel() {
    const Entry& entry = Entries()[settings.entry];
    entry.call(entry.kernel, arguments.data());
}

// Prepares a block, with the memory of `spare` if that is not null.
Block* Start(int64_t index, Block* spare) {
    Block* block = spare;
    if (block == nullptr) {
        block = new Block{};
        block->stack = Guarded(STACK_BYTES);
        block->core.memory = Guarded(settings.localBytes);
        block->core.reach = settings.localBytes;
    }
    uint8_t* memory = block->core.memory;
    memset(memory, UNWRITTEN, block->core.reach);
    block->core = Core{};
    block->core.memory = memory;
    block->core.capacity = settings.localBytes;
    block->index = index;
    getcontext(&block->context);
    block->context.uc_stack.ss_sp = block->stack;
    block->context.uc_stack.ss_size = STACK_BYTES;
    block->context.uc_link = &scheduler;
    makecontext(&block->context, RunKernel, 0);
    return block;
}

void Resume(Block* block) {
    running = block;
    core = &block->core;
    block_idx = block->index;
    block->state = Block::ENDED;
    swapcontext(&scheduler, &block->context);
    FlushAll();
}

void Suspend(Block::State state) {
    running->state = state;
    swapcontext(&running->context, &scheduler);
}

void RunBlocks() {
    // The blocks in each state.
    std::vector<Block*> blocks[3];
    auto& [ended, ready, waiting] = blocks;
    for (int64_t next = 0; next < block_num || !ready.empty() || !waiting.empty();) {
        Block* block = nullptr;
        if (next < block_num && ready.size() < settings.cores) {
            block = Start(next++, ended.empty() ? nullptr : TakeFirst(ended));
        } else {
            if (ready.empty()) {
                Ask(Request::BARRIER, 0, 0, nullptr, nullptr);
                arrived = static_cast<int64_t>(waiting.size());
                ready.swap(waiting);
            }
            block = TakeFirst(ready);
        }
        Resume(block);
        blocks[block->state].push_back(block);
        if (block->state == Block::ENDED) {
            LimitProcessorTime(settings.microseconds);
        }
    }
}

void Launch() {
    CatchSignals();
    Receive(&settings, sizeof(settings));
    static std::vector<uint8_t> packed(settings.argumentBytes);
    Receive(packed.data(), packed.size());
    const Entry& entry = Entries()[settings.entry];
    size_t offset = 0;
    for (size_t index = 0; index < entry.count; ++index) {
        const auto [size, alignment] = entry.parameters[index];
        const size_t unit = alignment < 4 ? 4 : alignment;
        offset = (offset + unit - 1) / unit * unit;
        arguments.push_back(&packed[offset]);
        offset += size;
    }
    block_num = static_cast<int64_t>(settings.blocks);
    LimitProcessorTime(settings.microseconds);
    RunBlocks();
    LimitProcessorTime(0);
    Ask(Request::DONE, 0, 0, nullptr, nullptr);
}

// Prints a line for each entry, with the size and alignment of each parameter.
void Describe() {
    for (const Entry& entry : Entries()) {
        for (size_t index = 0; index < entry.count; ++index) {
            printf("%zu %zu ", entry.parameters[index].size, entry.parameters[index].alignment);
        }
        printf("\n");
    }
}

}  // namespace

int AddEntry(const Entry& entry) {
    Entries().push_back(entry);
    return 0;
}

void Yield() { Suspend(Block::READY); }

void Barrier(int64_t blocks) {
    if (blocks < 1 || blocks > block_num) {
        Fail(Request::MISUSE, "SyncAll is to wait for %" PRId64 " of %" PRId64 " blocks", blocks,
             block_num);
    }
    if (static_cast<uint64_t>(blocks) > settings.cores) {
        Fail(Request::STALL,
             "SyncAll waits for %" PRId64 " blocks, and only %" PRIu64 " can run at once", blocks,
             settings.cores);
    }
    Suspend(Block::WAITING);
    if (arrived < blocks) {
        Fail(Request::STALL, "SyncAll waits for %" PRId64 " blocks, and only %" PRId64 " reach it",
             blocks, arrived);
    }
}

}  // namespace aclrt_emu

int main(int count, char** /*arguments*/) {
    if (count > 1) {
        aclrt_emu::Describe();
    } else {
        // The emulator may end this process at any finding, and what was printed must not be lost.
        setvbuf(stdout, nullptr, _IONBF, 0);
        aclrt_emu::Launch();
    }
}
