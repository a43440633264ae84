//! What tells OpenCL's image types apart.

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ImageShape {
    Line,
    LineArray,
    Buffer,
    Plane,
    PlaneArray,
    Depth,
    DepthArray,
    Volume,
}

impl ImageShape {
    pub const ALL: [Self; 8] = [
        Self::Line,
        Self::LineArray,
        Self::Buffer,
        Self::Plane,
        Self::PlaneArray,
        Self::Depth,
        Self::DepthArray,
        Self::Volume,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Line => "image1d_t",
            Self::LineArray => "image1d_array_t",
            Self::Buffer => "image1d_buffer_t",
            Self::Plane => "image2d_t",
            Self::PlaneArray => "image2d_array_t",
            Self::Depth => "image2d_depth_t",
            Self::DepthArray => "image2d_array_depth_t",
            Self::Volume => "image3d_t",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl ImageAccess {
    pub const fn keyword(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
            Self::ReadWrite => "read_write",
        }
    }
}
