// Every program reads this. The macros that need no directive are in predefined/hip.h, where they cost nothing.
#include <hip/hip_version.h>
