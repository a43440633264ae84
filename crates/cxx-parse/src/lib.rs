//! Internal to wavesmith, with no stable interface: the parser of HIP C++ and OpenCL C.
