/* Kernel stand-ins for C programs that run on libaclrt_emu.so.
 *
 * The emulator cannot run AI Core code. Register a function under each kernel's name before the
 * program looks that kernel up. A compiled Ascend binary offers its own kernels, and refuses a
 * function whose parameters differ. Any other ELF file offers all that are registered. */
#ifndef ACLRT_EMU_H
#define ACLRT_EMU_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One run of a stand-in. Valid until the stand-in returns. */
typedef struct aclrtEmuKernelCall aclrtEmuKernelCall;

/* Runs once per launch, on the emulator's thread, and must not call the runtime.
 * A result other than 0 fails the kernel, and the next synchronize of its stream. */
typedef int (*aclrtEmuKernel)(const aclrtEmuKernelCall* call, void* userData);

/* Each function that returns int gives 0 on success. */

/* paramSizes has the size in bytes of each parameter; a buffer takes 8. */
int aclrtEmuRegisterKernel(const char* name, const size_t* paramSizes, size_t paramCount,
                           aclrtEmuKernel kernel, void* userData);

/* Bytes for aclrtBinaryLoadFromData, for a program that has no compiled kernel at hand. */
const void* aclrtEmuImage(size_t* size);

/* Copies an argument, whose size must be `size`. */
int aclrtEmuArg(const aclrtEmuKernelCall* call, size_t index, void* value, size_t size);

uint32_t aclrtEmuBlocks(const aclrtEmuKernelCall* call);

/* Device addresses cannot be dereferenced. These check bounds, lifetime and order. */
int aclrtEmuRead(const aclrtEmuKernelCall* call, const void* address, void* into, size_t size);
int aclrtEmuWrite(const aclrtEmuKernelCall* call, void* address, const void* from, size_t size);

/* With the same checks, these lend bytes until the stand-in returns, or give NULL. They are for
 * reading, for reading and writing, and for writing only. Borrow inputs first: bytes that are lent
 * for writing cannot be reached in any other way. */
const void* aclrtEmuSlice(const aclrtEmuKernelCall* call, const void* address, size_t size);
void* aclrtEmuSliceMut(const aclrtEmuKernelCall* call, void* address, size_t size);
void* aclrtEmuOutput(const aclrtEmuKernelCall* call, void* address, size_t size);

/* The findings so far. Each was also printed to stderr. */
size_t aclrtEmuFindingCount(void);

#ifdef __cplusplus
}
#endif

#endif
