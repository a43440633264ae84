// The device library. It is compiled by itself as for OpenCL C 2.0, with exact division and no contraction, for the
// symbols that a module lacks.

#include "opencl/types.h"
#include "opencl/work_items.h"
#include "opencl/integer.h"
#include "device/ockl.h"

#include "math/steps.h"
#include "math/polynomials.h"
#include "math/basic.h"
#include "math/exponential.h"
#include "math/powers.h"
#include "math/trigonometric.h"
#include "math/special.h"
#include "math/bessel.h"
#include "math/directed.h"
#include "device/ocml.h"
