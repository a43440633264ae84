//! A fast compiler, assembler and checking emulator for AMD GPUs.
