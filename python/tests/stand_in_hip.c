/* Stands in for the HIP runtime. Its GPU is the command `$WAVESMITH run`, with other junk than selftest's emulator.
 * It names the processor $PROCESSOR, flips a bit of the kernel $SPOIL, and cannot launch the kernel $REFUSE. */

#include <assert.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, ARCH_NAME_OFFSET = 396, LAUNCH_FAILURE = 719 };

/* There is one allocation at a time, and it lives in a file. */
static char allocation;

static int save(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    return fwrite(bytes, 1, size, file) != size || fclose(file);
}

static int is_named(const char *variable, const char *kernel) { return getenv(variable) && !strcmp(getenv(variable), kernel); }

static char current[64];

int hipInit(unsigned flags) { return flags; }
int hipGetDevice(int *device) { return *device = 0; }
int hipSetDevice(int device) { return device ? 101 : 0; }
int hipRuntimeGetVersion(int *version) { return !(*version = 60400000); }
const char *hipGetErrorString(int error) { return error == LAUNCH_FAILURE ? "launch failure" : "invalid device ordinal"; }

int hipGetDeviceProperties(char *properties, int device) {
    strcpy(properties, "Stand-in GPU");
    strcpy(properties + ARCH_NAME_OFFSET, getenv("PROCESSOR"));
    return device;
}

int hipModuleLoadData(void **module, const Elf64_Ehdr *image) {
    *module = &allocation;
    return save("module.hsaco", image, image->e_shoff + image->e_shnum * image->e_shentsize);
}

int hipModuleGetFunction(void **function, void *module, const char *name) {
    *function = strcpy(current, name);
    return !module;
}

int hipMalloc(void **pointer, size_t size) { return *pointer = &allocation, !size; }
int hipFree(void *pointer) { return pointer != &allocation; }
int hipModuleUnload(void *module) { return !module; }
int hipDeviceSynchronize(void) { return 0; }

int hipMemcpy(char *to, const char *from, size_t size, int kind) {
    assert(kind == HOST_TO_DEVICE ? to == &allocation : kind == DEVICE_TO_HOST && from == &allocation);
    if (kind == HOST_TO_DEVICE) return save("buffer.bin", from, size);
    FILE *file = fopen("buffer.bin", "rb");
    size_t read = fread(to, 1, size, file);
    to[20] ^= is_named("SPOIL", current);
    return fclose(file) || read != size;
}

int hipModuleLaunchKernel(const char *kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                          unsigned bz, unsigned lds, void *stream, void **arguments, void **extra) {
    assert(*(void **)arguments[0] == &allocation && !stream && !extra);
    char command[256];
    snprintf(command, sizeof command, "\"$WAVESMITH\" run module.hsaco --seed 5 --kernel %s --grid %u,%u,%u --block %u,%u,%u"
             " --lds %u inout=buffer.bin", kernel, gx, gy, gz, bx, by, bz, lds);
    return is_named("REFUSE", kernel) || system(command) ? LAUNCH_FAILURE : 0;
}
