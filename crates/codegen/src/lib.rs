//! Internal to wavesmith, with no stable interface: the back end.
