//! The names of the intrinsics that LLVM has dropped.

use wavesmith_ir::Intrinsic as I;

pub(super) const WORKITEM_IDS: [I; 3] = [I::WORKITEM_ID_X, I::WORKITEM_ID_Y, I::WORKITEM_ID_Z];
pub(super) const WORKGROUP_IDS: [I; 3] = [I::WORKGROUP_ID_X, I::WORKGROUP_ID_Y, I::WORKGROUP_ID_Z];

/// What an old name stands for.
#[derive(Clone, Copy)]
pub enum Legacy {
    /// A row of the intrinsic table, with the same operands.
    Renamed(I),
    Retired(Retired),
}

/// What a dispatch has a size in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The number of workgroups.
    Workgroups,
    /// The work-items of the whole grid.
    Grid,
    /// The work-items of one workgroup.
    Workgroup,
}

/// How an old intrinsic's operands say what today's say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `llvm.SI.image.*`: a `dmask` and seven flags.
    Flags,
    /// `llvm.amdgcn.image.*`: a `dmask` and four flags.
    FewFlags,
    /// `llvm.SI.sample` and its kin: the number of a Gallium texture target.
    Target,
}

/// An intrinsic that is rewritten as other operations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retired {
    Image(I, Style),
    PackHalves,
    Export,
    LoadConstant,
    LoadVertex,
    StoreTyped,
    LoadDwords,
    FlatAttribute,
    Interpolate,
    LaneId,
    KillIfNegative,
    Kill,
    /// Along one axis.
    Size(Extent, u32),
    /// A dispatch is one region.
    RegionId,
    RegionCount,
    RegionSize,
    IdInRegion,
}

impl Legacy {
    /// `stem` lacks its `llvm.` and its type suffixes.
    pub fn named(stem: &str) -> Option<Self> {
        use Retired::*;
        if let Some((what, axis)) = stem.strip_prefix("r600.read.").and_then(|rest| rest.rsplit_once('.')) {
            let axis = ["x", "y", "z"].iter().position(|&name| name == axis)?;
            return Some(match what {
                "tidig" => Self::Renamed(WORKITEM_IDS[axis]),
                "tgid" => Self::Renamed(WORKGROUP_IDS[axis]),
                "ngroups" => Self::Retired(Size(Extent::Workgroups, axis as u32)),
                "global.size" => Self::Retired(Size(Extent::Grid, axis as u32)),
                "local.size" => Self::Retired(Size(Extent::Workgroup, axis as u32)),
                _ => return None,
            });
        }
        Some(Self::Retired(match stem {
            "SI.packf16" => PackHalves,
            "SI.export" => Export,
            "SI.load.const" => LoadConstant,
            "SI.vs.load.input" => LoadVertex,
            "SI.tbuffer.store" => StoreTyped,
            "SI.buffer.load.dword" => LoadDwords,
            "SI.fs.constant" => FlatAttribute,
            "SI.fs.interp" => Interpolate,
            "SI.tid" => LaneId,
            "AMDGPU.kill" => KillIfNegative,
            "AMDGPU.kilp" => Kill,
            "AMDIL.get.region.id" => RegionId,
            "AMDIL.get.num.regions" => RegionCount,
            "AMDIL.get.region.size" => RegionSize,
            "AMDIL.get.region.local.id" => IdInRegion,
            "SI.sendmsg" => return Some(Self::Renamed(I::S_SENDMSG)),
            "AMDGPU.barrier.local" | "AMDIL.barrier.local" => {
                return Some(Self::Renamed(I::AMDIL_BARRIER_LOCAL));
            }
            "AMDGPU.barrier.global" | "AMDIL.barrier.global" => {
                return Some(Self::Renamed(I::AMDIL_BARRIER_GLOBAL));
            }
            "AMDIL.barrier.region" => return Some(Self::Renamed(I::AMDIL_BARRIER_REGION)),
            "AMDIL.barrier" => return Some(Self::Renamed(I::AMDIL_BARRIER)),
            "SI.if" | "SI.else" | "SI.break" | "SI.if.break" | "SI.else.break" | "SI.loop" | "SI.end.cf" => {
                return I::named(&stem["SI.".len()..]).map(Self::Renamed);
            }
            _ => image_named_in_2016(stem.strip_prefix("SI.")?)?,
        }))
    }

    /// The image intrinsics whose names give no dimensions. `stem` lacks its `llvm.amdgcn.` and its type suffixes.
    pub fn image_named(stem: &str) -> Option<Self> {
        if !matches!(stem, "image.load" | "image.load.mip" | "image.store" | "image.store.mip") {
            return None;
        }
        Some(Self::Retired(Retired::Image(I::named(stem)?, Style::FewFlags)))
    }
}

/// `stem` lacks its `llvm.SI.`.
fn image_named_in_2016(stem: &str) -> Option<Retired> {
    let (name, style) = match stem {
        "sample" => ("sample", Style::Target),
        "sampleb" => ("sample.b", Style::Target),
        "sampled" => ("sample.d", Style::Target),
        "samplel" => ("sample.l", Style::Target),
        "imageload" => ("load.mip", Style::Target),
        "resinfo" => ("getresinfo", Style::Target),
        "image.load" | "image.load.mip" => (&stem["image.".len()..], Style::Flags),
        _ if stem.starts_with("image.sample") => (&stem["image.".len()..], Style::Flags),
        _ if stem.starts_with("gather4") || matches!(stem, "getlod" | "getresinfo") => (stem, Style::Flags),
        _ => return None,
    };
    Some(Retired::Image(I::named(&format!("image.{name}"))?, style))
}
