//! Links the functions of `wavesmith-capi` as `libwavesmith`. The Python extension holds them too,
//! which is why they have a crate of their own.

use wavesmith_capi as _;
