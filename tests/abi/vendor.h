// Each of the vendor's headers that declares a part of wrapper.h. Only the first is in every
// release and package. `compare.rs` adds the operators' headers.
#include <acl/acl.h>

#include <cstddef>
#include <type_traits>

#if __has_include(<acl/acl_dump.h>)
#include <acl/acl_dump.h>
#endif
#if __has_include(<acl/acl_prof.h>)
#include <acl/acl_prof.h>
#endif
#if __has_include(<acl/error_codes/rt_error_codes.h>)
#include <acl/error_codes/rt_error_codes.h>
#endif
#if __has_include(<acl/acl_rt_allocator.h>)
#include <acl/acl_rt_allocator.h>
#endif
#if __has_include(<acl/acl_rt_compile.h>)
#include <acl/acl_rt_compile.h>
#endif
#if __has_include(<runtime/rt_external_base.h>)
#include <runtime/rt_external_base.h>
#endif
#if __has_include(<aclnn/aclnn_base.h>)
#include <aclnn/aclnn_base.h>
#endif
#if __has_include(<aclnn/acl_meta.h>)
#include <aclnn/acl_meta.h>
#endif
#if __has_include(<aclnn/opdev/op_errno.h>)
#include <aclnn/opdev/op_errno.h>
#endif
#if __has_include(<hccl/hccl.h>)
#include <hccl/hccl.h>
#endif
