//! Internal to wavesmith, with no stable interface: the checking emulator.
