//! The attributes that we know.

bitflags::bitflags! {
    /// The attributes that take no arguments.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct Marks: u16 {
        const KERNEL = 1;
        const DEVICE = 1 << 1;
        const HOST = 1 << 2;
        const SHARED = 1 << 3;
        const CONSTANT = 1 << 4;
        const MANAGED = 1 << 5;
        const PACKED = 1 << 6;
        const OVERLOADABLE = 1 << 7;
        const WEAK = 1 << 8;
        const USED = 1 << 9;
        const ALWAYS_INLINE = 1 << 10;
        const NO_INLINE = 1 << 11;
        const NO_RETURN = 1 << 12;
        const NO_UNIQUE_ADDRESS = 1 << 13;
        /// Only in the built-in headers: a variable that stands for its initialiser.
        const COMPUTED = 1 << 14;
    }
}

impl Marks {
    /// Those that put a variable on the device.
    pub const DEVICE_STORAGE: Self =
        Self::DEVICE.union(Self::SHARED).union(Self::CONSTANT).union(Self::MANAGED);
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AttributeKind {
    Mark(Marks),
    Aligned,
    AddressSpace,
    VectorLanes,
    VectorBytes,
    Mode,
    Unroll,
    RequiredWorkgroupSize,
    FlatWorkgroupSize,
    LaunchBounds,
    WavesPerEu,
    MaxVgprs,
    MaxSgprs,
    /// It may be ignored.
    Hint,
    /// It changes what a program means, and we do not implement it.
    Unsupported,
}

impl AttributeKind {
    pub fn named(name: &[u8]) -> Option<Self> {
        let bare = name.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"__")).unwrap_or(name);
        Some(match bare {
            b"global" => Self::Mark(Marks::KERNEL),
            b"device" => Self::Mark(Marks::DEVICE),
            b"host" => Self::Mark(Marks::HOST),
            b"shared" => Self::Mark(Marks::SHARED),
            b"constant" => Self::Mark(Marks::CONSTANT),
            b"managed" => Self::Mark(Marks::MANAGED),
            b"packed" => Self::Mark(Marks::PACKED),
            b"overloadable" => Self::Mark(Marks::OVERLOADABLE),
            b"weak" => Self::Mark(Marks::WEAK),
            b"used" => Self::Mark(Marks::USED),
            b"always_inline" => Self::Mark(Marks::ALWAYS_INLINE),
            b"noinline" => Self::Mark(Marks::NO_INLINE),
            b"noreturn" => Self::Mark(Marks::NO_RETURN),
            b"no_unique_address" => Self::Mark(Marks::NO_UNIQUE_ADDRESS),
            b"computed" => Self::Mark(Marks::COMPUTED),
            b"aligned" | b"alignas" | b"_Alignas" => Self::Aligned,
            b"address_space" => Self::AddressSpace,
            b"ext_vector_type" => Self::VectorLanes,
            b"vector_size" => Self::VectorBytes,
            b"opencl_unroll_hint" => Self::Unroll,
            b"reqd_work_group_size" => Self::RequiredWorkgroupSize,
            b"amdgpu_flat_work_group_size" => Self::FlatWorkgroupSize,
            b"launch_bounds" => Self::LaunchBounds,
            b"amdgpu_waves_per_eu" => Self::WavesPerEu,
            b"amdgpu_num_vgpr" => Self::MaxVgprs,
            b"amdgpu_num_sgpr" => Self::MaxSgprs,
            b"mode" => Self::Mode,
            b"cleanup" | b"enable_if" | b"matrix_type" | b"transparent_union" => Self::Unsupported,
            b"const"
            | b"pure"
            | b"unused"
            | b"maybe_unused"
            | b"nothrow"
            | b"convergent"
            | b"noduplicate"
            | b"deprecated"
            | b"fallthrough"
            | b"likely"
            | b"unlikely"
            | b"nodiscard"
            | b"warn_unused_result"
            | b"may_alias"
            | b"nonnull"
            | b"returns_nonnull"
            | b"hot"
            | b"cold"
            | b"flatten"
            | b"nodebug"
            | b"visibility"
            | b"work_group_size_hint"
            | b"vec_type_hint"
            | b"amdgpu_max_num_work_groups"
            | b"target"
            | b"format"
            | b"malloc"
            | b"artificial"
            | b"optnone"
            | b"assume"
            | b"carries_dependency"
            | b"lifetimebound"
            | b"no_sanitize"
            | b"grid_constant"
            | b"alloc_size"
            | b"assume_aligned"
            | b"leaf"
            | b"loader_uninitialized"
            | b"maybe_undef"
            | b"noclone"
            | b"noipa" => Self::Hint,
            _ => return None,
        })
    }
}

/// Answers `__has_attribute` and `__has_cpp_attribute`.
pub fn is_known_attribute(name: &str) -> bool {
    AttributeKind::named(name.as_bytes()).is_some_and(|kind| kind != AttributeKind::Unsupported)
}
