// Ascend C for the host's C++ compiler: the vector instructions, copies and queues.
//
// Written from the vendor's API reference. A name that is not modelled is not declared, so a
// kernel that uses it does not compile. Each function here only describes its operands to the
// runtime, which checks and executes the instruction.
#pragma once

#include "aclrt/arithmetic.h"
#include "aclrt/copy.h"
#include "aclrt/language.h"
#include "aclrt/queue.h"
#include "aclrt/rearrange.h"
#include "aclrt/reduce.h"
#include "aclrt/sort.h"
#include "aclrt/system.h"
#include "aclrt/tensor.h"
#include "aclrt/tiling.h"
