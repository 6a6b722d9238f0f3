/* Stands in for NVIDIA's libcuda.so.1: one device, whose memory is the host's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DOES_NOTHING(name) int name(void) { return 0; }
DOES_NOTHING(cuInit)
DOES_NOTHING(cuDeviceGet)
DOES_NOTHING(cuDevicePrimaryCtxRetain)
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuCtxSynchronize)
DOES_NOTHING(cuModuleLoadData)
DOES_NOTHING(cuModuleGetFunction)

int cuDriverGetVersion(int *version) { return *version = 12040, 0; }
int cuDeviceGetCount(int *count) { return *count = !!getenv("CUDA_VISIBLE_DEVICES"), 0; }
int cuDeviceGetName(char *name, int size) { return snprintf(name, size, "Fake"), 0; }
int cuDeviceGetPCIBusId(char *id, int size) {
    return snprintf(id, size, "bus %s", getenv("CUDA_VISIBLE_DEVICES")), 0;
}
int cuMemAlloc_v2(void **memory, size_t size) { return !(*memory = malloc(size)); }
int cuMemAllocHost_v2(void **memory, size_t size) { return !(*memory = malloc(size)); }
int cuMemcpyHtoD_v2(void *to, void *from, size_t size) { return !memcpy(to, from, size); }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return !memcpy(to, from, size); }
int cuLaunchKernel(void *kernel, int x, int y, int z, int u, int v, int w, int shared, void *stream,
                   long ***arguments) {
    return ++**arguments[0], 0;
}
