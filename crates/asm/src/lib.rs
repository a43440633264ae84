//! Internal to wavesmith, with no stable interface: the assembler and the listing writer.
