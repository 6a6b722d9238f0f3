/* Times kernel launches, and copies to and from the first GPU.
 *
 *   tare-gpu_loop LAUNCHES COPIES BYTES
 *
 * It loads the driver at run time and brings its kernel as PTX, so it builds without CUDA.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef unsigned long long DevicePointer;

/* Adds one to a counter, by which the host can tell that every launch ran. */
static const char KERNEL[] = ".version 6.0\n"
                             ".target sm_50\n"
                             ".address_size 64\n"
                             ".visible .entry count(.param .u64 counter) {\n"
                             "  .reg .b64 %address, %value;\n"
                             "  ld.param.u64 %address, [counter];\n"
                             "  cvta.to.global.u64 %address, %address;\n"
                             "  ld.global.u64 %value, [%address];\n"
                             "  add.u64 %value, %value, 1;\n"
                             "  st.global.u64 [%address], %value;\n"
                             "  ret;\n"
                             "}\n";

static void fail(const char *what, const char *why) {
    fprintf(stderr, "tare-gpu_loop: %s: %s\n", what, why);
    exit(1);
}

static void *find(void *driver, const char *name) {
    void *function = dlsym(driver, name);
    if (!function) fail(name, "the driver lacks it");
    return function;
}

static void check(int status, const char *call) {
    if (!status) return;
    fprintf(stderr, "tare-gpu_loop: %s: CUDA error %d\n", call, status);
    exit(1);
}

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

#define LOAD(name, ...) int (*name)(__VA_ARGS__) = find(driver, #name)
#define CALL(name, ...) check(name(__VA_ARGS__), #name)

int main(int argc, char **argv) {
    if (argc != 4) fail("usage", "LAUNCHES COPIES BYTES");
    unsigned long long launches = atoll(argv[1]), copies = atoll(argv[2]), counted = 0;
    size_t bytes = atoll(argv[3]);

    long long began = now();
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) fail("this needs an NVIDIA GPU, and `gpus: 1` in the case", dlerror());
    LOAD(cuInit, unsigned);
    LOAD(cuDeviceGet, int *, int);
    LOAD(cuDevicePrimaryCtxRetain, void **, int);
    LOAD(cuCtxSetCurrent, void *);
    LOAD(cuCtxSynchronize, void);
    LOAD(cuModuleLoadData, void **, const void *);
    LOAD(cuModuleGetFunction, void **, void *, const char *);
    LOAD(cuMemAlloc_v2, DevicePointer *, size_t);
    LOAD(cuMemAllocHost_v2, void **, size_t);
    LOAD(cuMemcpyHtoD_v2, DevicePointer, const void *, size_t);
    LOAD(cuMemcpyDtoH_v2, void *, DevicePointer, size_t);
    LOAD(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
         unsigned, void *, void **, void **);

    int device;
    void *context, *module, *kernel, *buffer;
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &device, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, device);
    CALL(cuCtxSetCurrent, context);
    printf("context: %lld ns\n", now() - began);

    DevicePointer counter, on_device;
    CALL(cuModuleLoadData, &module, KERNEL);
    CALL(cuModuleGetFunction, &kernel, module, "count");
    CALL(cuMemAlloc_v2, &counter, sizeof counted);
    CALL(cuMemcpyHtoD_v2, counter, &counted, sizeof counted);
    void *arguments[] = {&counter};
    /* The first launch loads the kernel, and is not timed. */
    for (unsigned long long launch = 0; launch <= launches; launch++) {
        if (launch == 1) began = now();
        CALL(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
        CALL(cuCtxSynchronize);
    }
    long long launching = now() - began;
    CALL(cuMemcpyDtoH_v2, &counted, counter, sizeof counted);
    if (counted != launches + 1) fail("cuLaunchKernel", "not every launch ran");
    printf("launches: %lld ns\n", launching);

    CALL(cuMemAlloc_v2, &on_device, bytes);
    CALL(cuMemAllocHost_v2, &buffer, bytes);
    memset(buffer, 1, bytes);
    began = now();
    for (unsigned long long copy = 0; copy < copies; copy++)
        CALL(cuMemcpyHtoD_v2, on_device, buffer, bytes);
    CALL(cuCtxSynchronize);
    printf("to_device: %lld ns\n", now() - began);

    memset(buffer, 0, bytes);
    began = now();
    for (unsigned long long copy = 0; copy < copies; copy++)
        CALL(cuMemcpyDtoH_v2, buffer, on_device, bytes);
    long long copying = now() - began;
    if (memchr(buffer, 0, bytes)) fail("cuMemcpyDtoH", "the bytes did not come back");
    printf("to_host: %lld ns\n", copying);
}
