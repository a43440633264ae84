//! Internal to wavesmith, with no stable interface: the middle end.
