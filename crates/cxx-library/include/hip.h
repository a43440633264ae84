// What HIP and the standard headers declare.

#include "math/c.h"
#include "device/prototypes.h"
