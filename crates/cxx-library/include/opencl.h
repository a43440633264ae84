// The built-in types and functions of OpenCL C.

#include "opencl/types.h"
#include "opencl/work_items.h"
#include "opencl/synchronisation.h"
#include "opencl/integer.h"
#include "opencl/math.h"
#include "opencl/geometric.h"
#include "opencl/relational.h"
#include "opencl/conversion.h"
#include "opencl/memory.h"
#include "opencl/media.h"
#include "opencl/groups.h"
#include "opencl/images.h"
