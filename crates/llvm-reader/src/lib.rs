//! Internal to wavesmith, with no stable interface: readers of LLVM text and bitcode.
