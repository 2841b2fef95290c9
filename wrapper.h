// The C interface that `aclrt::sys` is generated from: CANN's names, values, layouts and parameter
// types. tests/abi compares each declaration with the vendor's headers.

#include "include/base.h"
#include "include/error_codes.h"
#include "include/data.h"
#include "include/runtime.h"
#include "include/device.h"
#include "include/stream.h"
#include "include/event.h"
#include "include/memory.h"
#include "include/virtual_memory.h"
#include "include/ipc.h"
#include "include/kernel.h"
#include "include/graph.h"
#include "include/diagnostics.h"

#include "include/rtc.h"
#include "include/aclnn.h"
#include "include/operators.h"
#include "include/hccl.h"
#include "include/model.h"
#include "include/profiler.h"
