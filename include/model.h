// Offline models.
#pragma once

#include "base.h"
#include "data.h"

#define ACL_MAX_DIM_CNT 128
#define ACL_MAX_TENSOR_NAME_LEN 128
#define ACL_MAX_BATCH_NUM 128
#define ACL_MAX_HW_NUM 128

static const uint32_t ACL_ERROR_GE_PARAM_INVALID = 145000;
static const uint32_t ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID = 145002;
static const uint32_t ACL_ERROR_GE_EXEC_MODEL_ID_INVALID = 145003;
static const uint32_t ACL_ERROR_GE_EXEC_MODEL_DATA_SIZE_INVALID = 145006;
static const uint32_t ACL_ERROR_GE_DYNAMIC_INPUT_LENGTH_INVALID = 145012;
static const uint32_t ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID = 145013;
static const uint32_t ACL_ERROR_GE_MEMORY_ALLOCATION = 245000;

typedef struct aclmdlDataset aclmdlDataset;
typedef struct aclmdlDesc aclmdlDesc;
typedef struct aclTensorDesc aclTensorDesc;

typedef struct aclmdlIODims {
    char name[ACL_MAX_TENSOR_NAME_LEN];
    size_t dimCount;
    int64_t dims[ACL_MAX_DIM_CNT];
} aclmdlIODims;

typedef struct aclmdlIODimsRange {
    size_t rangeCount;
    int64_t range[ACL_MAX_DIM_CNT][2];
} aclmdlIODimsRange;

typedef struct aclmdlBatch {
    size_t batchCount;
    uint64_t batch[ACL_MAX_BATCH_NUM];
} aclmdlBatch;

typedef struct aclmdlHW {
    size_t hwCount;
    uint64_t hw[ACL_MAX_HW_NUM][2];
} aclmdlHW;

aclTensorDesc* aclCreateTensorDesc(aclDataType, int, const int64_t*, aclFormat);
void aclDestroyTensorDesc(const aclTensorDesc*);
aclError aclGetTensorDescDimV2(const aclTensorDesc*, size_t, int64_t*);
size_t aclGetTensorDescNumDims(const aclTensorDesc*);
aclError aclmdlAddDatasetBuffer(aclmdlDataset*, aclDataBuffer*);
aclmdlDataset* aclmdlCreateDataset(void);
aclmdlDesc* aclmdlCreateDesc(void);
aclError aclmdlDestroyDataset(const aclmdlDataset*);
aclError aclmdlDestroyDesc(aclmdlDesc*);
aclError aclmdlExecute(uint32_t, const aclmdlDataset*, aclmdlDataset*);
aclError aclmdlExecuteAsync(uint32_t, const aclmdlDataset*, aclmdlDataset*, aclrtStream);
aclError aclmdlGetCurOutputDims(const aclmdlDesc*, size_t, aclmdlIODims*);
aclDataBuffer* aclmdlGetDatasetBuffer(const aclmdlDataset*, size_t);
size_t aclmdlGetDatasetNumBuffers(const aclmdlDataset*);
aclTensorDesc* aclmdlGetDatasetTensorDesc(const aclmdlDataset*, size_t);
aclError aclmdlGetDesc(aclmdlDesc*, uint32_t);
aclError aclmdlGetDynamicBatch(const aclmdlDesc*, aclmdlBatch*);
aclError aclmdlGetDynamicHW(const aclmdlDesc*, size_t, aclmdlHW*);
aclDataType aclmdlGetInputDataType(const aclmdlDesc*, size_t);
aclError aclmdlGetInputDims(const aclmdlDesc*, size_t, aclmdlIODims*);
aclError aclmdlGetInputDimsRange(const aclmdlDesc*, size_t, aclmdlIODimsRange*);
aclError aclmdlGetInputDimsV2(const aclmdlDesc*, size_t, aclmdlIODims*);
aclError aclmdlGetInputDynamicDims(const aclmdlDesc*, size_t, aclmdlIODims*, size_t);
aclError aclmdlGetInputDynamicGearCount(const aclmdlDesc*, size_t, size_t*);
aclFormat aclmdlGetInputFormat(const aclmdlDesc*, size_t);
aclError aclmdlGetInputIndexByName(const aclmdlDesc*, const char*, size_t*);
const char* aclmdlGetInputNameByIndex(const aclmdlDesc*, size_t);
size_t aclmdlGetInputSizeByIndex(aclmdlDesc*, size_t);
size_t aclmdlGetNumInputs(aclmdlDesc*);
size_t aclmdlGetNumOutputs(aclmdlDesc*);
aclDataType aclmdlGetOutputDataType(const aclmdlDesc*, size_t);
aclError aclmdlGetOutputDims(const aclmdlDesc*, size_t, aclmdlIODims*);
aclFormat aclmdlGetOutputFormat(const aclmdlDesc*, size_t);
aclError aclmdlGetOutputIndexByName(const aclmdlDesc*, const char*, size_t*);
const char* aclmdlGetOutputNameByIndex(const aclmdlDesc*, size_t);
size_t aclmdlGetOutputSizeByIndex(aclmdlDesc*, size_t);
aclError aclmdlLoadFromFile(const char*, uint32_t*);
aclError aclmdlLoadFromMem(const void*, size_t, uint32_t*);
aclError aclmdlSetDatasetTensorDesc(aclmdlDataset*, aclTensorDesc*, size_t);
aclError aclmdlSetDynamicBatchSize(uint32_t, aclmdlDataset*, size_t, uint64_t);
aclError aclmdlSetDynamicHWSize(uint32_t, aclmdlDataset*, size_t, uint64_t, uint64_t);
aclError aclmdlSetInputDynamicDims(uint32_t, aclmdlDataset*, size_t, const aclmdlIODims*);
aclError aclmdlUnload(uint32_t);
