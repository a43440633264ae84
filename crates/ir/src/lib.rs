//! Internal to wavesmith, with no stable interface: the typed SSA form and its analyses.
