//! Internal to wavesmith, with no stable interface: ELF code objects, kernel descriptors, metadata and linking.
