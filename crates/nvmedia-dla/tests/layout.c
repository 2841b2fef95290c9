/* Sizes, alignments and offsets on LP64 targets, compiled by `check-abi`. */
#define TYPE(T, size, align) _Static_assert(sizeof(T) == size && _Alignof(T) == align, #T)
#define FIELD(T, field, offset, size) \
    _Static_assert(offsetof(T, field) == offset && sizeof(((T *)0)->field) == size, #T "." #field)

TYPE(NvMediaVersion, 3, 1);
FIELD(NvMediaVersion, major, 0, 1);
FIELD(NvMediaVersion, minor, 1, 1);
FIELD(NvMediaVersion, patch, 2, 1);
TYPE(NvSciSyncFence, 48, 8);
FIELD(NvSciSyncFence, payload, 0, 48);
TYPE(NvSciSyncAttrKeyValuePair, 24, 8);
FIELD(NvSciSyncAttrKeyValuePair, attrKey, 0, 4);
FIELD(NvSciSyncAttrKeyValuePair, value, 8, 8);
FIELD(NvSciSyncAttrKeyValuePair, len, 16, 8);
TYPE(NvSciBufAttrKeyValuePair, 24, 8);
FIELD(NvSciBufAttrKeyValuePair, key, 0, 4);
FIELD(NvSciBufAttrKeyValuePair, value, 8, 8);
FIELD(NvSciBufAttrKeyValuePair, len, 16, 8);
TYPE(NvMediaTensorAttr, 8, 4);
FIELD(NvMediaTensorAttr, type, 0, 4);
FIELD(NvMediaTensorAttr, value, 4, 4);
TYPE(NvMediaTensorSurfaceMap, 16, 8);
FIELD(NvMediaTensorSurfaceMap, size, 0, 4);
FIELD(NvMediaTensorSurfaceMap, mapping, 8, 8);
TYPE(NvMediaTensorTaskStatus, 8, 4);
FIELD(NvMediaTensorTaskStatus, status, 0, 4);
FIELD(NvMediaTensorTaskStatus, durationUs, 4, 4);
TYPE(NvMediaDlaData, 16, 8);
FIELD(NvMediaDlaData, type, 0, 4);
FIELD(NvMediaDlaData, pointer.tensor, 8, 8);
TYPE(NvMediaDlaArgs, 16, 8);
FIELD(NvMediaDlaArgs, dlaData, 0, 8);
FIELD(NvMediaDlaArgs, numArgs, 8, 4);
TYPE(NvMediaDlaBinaryLoadable, 16, 8);
FIELD(NvMediaDlaBinaryLoadable, loadable, 0, 8);
FIELD(NvMediaDlaBinaryLoadable, loadableSize, 8, 8);
TYPE(NvMediaDlaTensorDescriptor, 168, 4);
FIELD(NvMediaDlaTensorDescriptor, name, 0, 81);
FIELD(NvMediaDlaTensorDescriptor, tensorAttrs, 84, 80);
FIELD(NvMediaDlaTensorDescriptor, numAttrs, 164, 4);
TYPE(NvSciSyncAccessPerm, 8, 8);
TYPE(NvSciBufAttrValAccessPerm, 4, 4);
TYPE(NvSciError, 4, 4);
TYPE(NvMediaStatus, 4, 4);
