/* Lists the GPUs that this process can use, and their driver, as `key<TAB>value` for the witness.
 *
 *   tare-gpus nvidia|amd
 */
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Prints the file's first line, if it has one. */
static void tell_file(const char *key, const char *path) {
    char line[256];
    FILE *file = fopen(path, "r");
    if (file && fgets(line, sizeof line, file)) printf("%s\t%s", key, line);
    if (file) fclose(file);
}

/* A device file alone is no GPU: a container also needs the driver's library, so that is asked. */
static void ask_cuda(void) {
    tell_file("gpu_driver", "/sys/module/nvidia/version");
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW);
    if (!cuda) {
        printf("gpu_error\t%s\n", dlerror());
        return;
    }
    int (*init)(unsigned) = dlsym(cuda, "cuInit");
    int (*get_version)(int *) = dlsym(cuda, "cuDriverGetVersion");
    int (*get_count)(int *) = dlsym(cuda, "cuDeviceGetCount");
    int (*get_device)(int *, int) = dlsym(cuda, "cuDeviceGet");
    int (*get_name)(char *, int, int) = dlsym(cuda, "cuDeviceGetName");
    int (*get_address)(char *, int, int) = dlsym(cuda, "cuDeviceGetPCIBusId");

    int version = 0, count = 0, status;
    if ((status = init(0)) || (status = get_version(&version)) || (status = get_count(&count))) {
        printf("gpu_error\tthe CUDA driver answered with error %d\n", status);
        return;
    }
    printf("gpu_driver\tCUDA %d.%d\n", version / 1000, version % 1000 / 10);
    for (int number = 0, device; number < count; number++) {
        char name[256], address[32];
        if (get_device(&device, number) || get_name(name, sizeof name, device)) continue;
        if (get_address(address, sizeof address, device)) continue;
        printf("gpu.%d\t%s at %s\n", number, name, address);
    }
}

/* ROCm's libraries come with the program, so all that it needs of the host are two devices. */
static void list_amd(void) {
    tell_file("gpu_driver", "/sys/module/amdgpu/version");
    if (access("/dev/kfd", R_OK | W_OK)) {
        printf("gpu_error\t/dev/kfd cannot be opened\n");
        return;
    }
    glob_t nodes;
    if (glob("/sys/class/kfd/kfd/topology/nodes/*/properties", 0, NULL, &nodes)) return;
    for (size_t node = 0, number = 0; node < nodes.gl_pathc; node++) {
        FILE *properties = fopen(nodes.gl_pathv[node], "r");
        char key[64], device[64];
        for (unsigned long long value;
             properties && fscanf(properties, "%63s %llu", key, &value) == 2;) {
            if (strcmp(key, "drm_render_minor") || !value) continue;
            snprintf(device, sizeof device, "/dev/dri/renderD%llu", value);
            if (!access(device, R_OK | W_OK)) printf("gpu.%zu\t%s\n", number++, device);
        }
        if (properties) fclose(properties);
    }
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "amd"))
        list_amd();
    else
        ask_cuda();
}
