// The macros that an operator's build supplies for its tiling data.
#pragma once

#include "language.h"

#define GET_TILING_DATA_WITH_STRUCT(Type, name, address) \
    Type name = *::aclrt_emu::Exposed(reinterpret_cast<const Type*>(address))

// The registration must be in scope where the data is read.
#define REGISTER_TILING_DEFAULT(Type) using RegisteredTilingData [[maybe_unused]] = Type
#define GET_TILING_DATA(name, address) \
    GET_TILING_DATA_WITH_STRUCT(RegisteredTilingData, name, address)

// A build is for one key, which the option `-DTILING_KEY_VAR=<key>` gives.
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
