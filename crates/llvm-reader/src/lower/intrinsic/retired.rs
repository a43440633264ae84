//! Intrinsics that LLVM has dropped, each rewritten as today's operations.

use smallvec::SmallVec;
use wavesmith_ir::prototype::Class;
use wavesmith_ir::{Access, AccessFlags, Flags, FloatCond, Inst, Intrinsic as I, Opcode, Space, Type, Value};
use wavesmith_support::{Diagnostic, Result};

use super::{Builtin, image};
use crate::lower::{Lower, Ty, Typed};

/// The parameter of `interp.mov` that is the attribute's value at the first vertex.
const P0: u64 = 2;
/// Where a dispatch packet has the workgroup's size, in halves, and the grid's, in words.
const PACKET_WORKGROUP_SIZE: u32 = 4;
const PACKET_GRID_SIZE: u32 = 12;
const WORKITEM_IDS: [I; 3] = [I::WORKITEM_ID_X, I::WORKITEM_ID_Y, I::WORKITEM_ID_Z];
const WORKGROUP_IDS: [I; 3] = [I::WORKGROUP_ID_X, I::WORKGROUP_ID_Y, I::WORKGROUP_ID_Z];

/// In the order in which they precede a kernel's arguments where there is no operating system.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Workgroups,
    Grid,
    Workgroup,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retired {
    Image(I, image::Style),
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

/// `stem` lacks its `llvm.` and its type suffixes.
pub fn named(stem: &str) -> Option<Builtin> {
    use Retired::*;
    if let Some((what, axis)) = stem.strip_prefix("r600.read.").and_then(|rest| rest.rsplit_once('.')) {
        let axis = ["x", "y", "z"].iter().position(|&name| name == axis)?;
        return Some(match what {
            "tidig" => Builtin::Target(WORKITEM_IDS[axis]),
            "tgid" => Builtin::Target(WORKGROUP_IDS[axis]),
            "ngroups" => Builtin::Retired(Size(Extent::Workgroups, axis as u32)),
            "global.size" => Builtin::Retired(Size(Extent::Grid, axis as u32)),
            "local.size" => Builtin::Retired(Size(Extent::Workgroup, axis as u32)),
            _ => return None,
        });
    }
    Some(Builtin::Retired(match stem {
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
        "SI.sendmsg" => return Some(Builtin::Target(I::S_SENDMSG)),
        "AMDGPU.barrier.local" | "AMDIL.barrier.local" => {
            return Some(Builtin::Target(I::AMDIL_BARRIER_LOCAL));
        }
        "AMDGPU.barrier.global" | "AMDIL.barrier.global" => {
            return Some(Builtin::Target(I::AMDIL_BARRIER_GLOBAL));
        }
        "AMDIL.barrier.region" => return Some(Builtin::Target(I::AMDIL_BARRIER_REGION)),
        "AMDIL.barrier" => return Some(Builtin::Target(I::AMDIL_BARRIER)),
        "SI.if" | "SI.else" | "SI.break" | "SI.if.break" | "SI.else.break" | "SI.loop" | "SI.end.cf" => {
            return I::named(&stem["SI.".len()..]).map(Builtin::Target);
        }
        _ => image::named_in_2016(stem.strip_prefix("SI.")?)?,
    }))
}

impl Lower {
    pub(crate) fn misused(&self) -> Box<Diagnostic> {
        self.error(super::expand::MISUSED)
    }

    pub(super) fn known(&self, operand: Typed) -> Result<u64> {
        self.body
            .constant(operand.value)
            .ok_or_else(|| self.error("this operand of the intrinsic must be a constant"))
    }

    fn target_call(&self, intrinsic: I, ty: Type) -> Inst {
        Inst::new(Opcode::Intrinsic, ty, &[]).with(intrinsic).at(self.loc)
    }

    pub(crate) fn call_target(&mut self, intrinsic: I, operands: &[Value], ty: Type) -> Value {
        self.body.push_pooled(self.target_call(intrinsic, ty), operands)
    }

    pub(crate) fn call_target_for_two(
        &mut self,
        intrinsic: I,
        operands: &[Value],
        types: [Type; 2],
    ) -> [Value; 2] {
        let mut results = self.body.push_call(self.target_call(intrinsic, Type::VOID), operands, &types);
        types.map(|_| results.next().expect("each type has its result"))
    }

    /// Descriptors were vectors of bytes, or wide integers.
    pub(super) fn descriptor(&mut self, operand: Typed, dwords: u32) -> Result<Value> {
        self.require(
            operand.ty.ir.bits() == 32 * dwords,
            "this descriptor does not have the size of its kind",
        )?;
        Ok(self.reinterpret(operand.value, Type::I32.with_lanes(dwords)))
    }

    fn word(&mut self, number: u64) -> Value {
        self.scalar(Type::I32, number)
    }

    fn flag(&mut self, operand: Typed) -> Result<Value> {
        let is_set = self.known(operand)? != 0;
        Ok(self.scalar(Type::I1, is_set.into()))
    }

    /// The operands of a buffer intrinsic from the resource to the scalar offset, its cache policy, and
    /// whether it has an index.
    fn old_buffer_operands(&mut self, operands: [Typed; 8]) -> Result<(SmallVec<[Value; 8]>, Value, bool)> {
        let [resource, address, scalar_offset, offset, offen, idxen, glc, slc] = operands;
        let words = [scalar_offset, offset].iter().all(|word| word.ty == Type::I32.into());
        self.require(words && address.ty.ir.element() == Type::I32, super::expand::MISUSED)?;
        let has_offset = self.known(offen)? != 0;
        let has_index = self.known(idxen)? != 0;
        let needed = u32::from(has_offset) + u32::from(has_index);
        self.require(address.ty.ir.lanes() >= needed, "`offen` with `idxen` needs an address of two dwords")?;
        let mut all = SmallVec::from_slice(&[self.descriptor(resource, 4)?]);
        all.extend(has_index.then(|| self.lane(address.value, 0)));
        let own = if has_offset { self.lane(address.value, has_index.into()) } else { self.word(0) };
        all.extend([self.apply(Opcode::Add, own, offset.value), scalar_offset.value]);
        let policy = u64::from(self.known(glc)? != 0) | u64::from(self.known(slc)? != 0) << 1;
        Ok((all, self.word(policy), has_index))
    }

    fn store_typed(&mut self, values: &[Typed]) -> Result<Value> {
        let &[resource, data, channels, address, scalar, offset, layout, number, offen, idxen, glc, slc, _] =
            values
        else {
            return Err(self.misused());
        };
        let (mut operands, policy, has_index) =
            self.old_buffer_operands([resource, address, scalar, offset, offen, idxen, glc, slc])?;
        let channels = self.known(channels)?;
        let layout = self.known(layout)?;
        let number = self.known(number)?;
        let fits = (1..=data.ty.ir.lanes().into()).contains(&channels) && layout < 16 && number < 8;
        self.require(fits && data.ty.ir.element_bits() == 32, super::expand::MISUSED)?;
        let elements: SmallVec<[Value; 4]> = (0..channels).map(|lane| self.lane(data.value, lane)).collect();
        operands.insert(0, self.build(&elements));
        operands.extend([self.word(layout | number << 4 | I::SPLIT_FORMAT), policy]);
        Ok(self.call_target(
            if has_index { I::STRUCT_TBUFFER_STORE } else { I::RAW_TBUFFER_STORE },
            &operands,
            Type::VOID,
        ))
    }

    fn export(&mut self, values: &[Typed]) -> Result<Value> {
        let &[enabled, valid_mask, done, target, compressed, a, b, c, d] = values else {
            return Err(self.misused());
        };
        let intrinsic = if self.known(compressed)? != 0 { I::EXP_COMPR } else { I::EXP };
        let mut operands = SmallVec::<[Value; 8]>::from_slice(&[target.value, enabled.value]);
        operands.extend([a, b, c, d].map(|source| source.value));
        operands.extend([self.flag(done)?, self.flag(valid_mask)?]);
        Ok(self.call_target(intrinsic, &operands, Type::VOID))
    }

    fn constant_load(&mut self, base: I, offset: u32, ty: Type) -> Value {
        let base = self.call_target(base, &[], Type::ptr(Space::CONSTANT));
        let access = Access {
            offset: offset as i32,
            flags: AccessFlags::INVARIANT,
            ..Access::aligned(u64::from(offset | 4))
        };
        self.push(Opcode::Load, ty, [base, Value::NONE, Value::NONE], Flags::empty(), access)
    }

    fn size(&mut self, extent: Extent, axis: u32) -> Value {
        if self.has_sizes_before_arguments {
            return self.constant_load(I::KERNARG_SEGMENT_PTR, 4 * (3 * extent as u32 + axis), Type::I32);
        }
        let grid = self.constant_load(I::DISPATCH_PTR, PACKET_GRID_SIZE + 4 * axis, Type::I32);
        let workgroup = self.constant_load(I::DISPATCH_PTR, PACKET_WORKGROUP_SIZE + 2 * axis, Type::I16);
        let workgroup = self.resize(workgroup, Type::I32, false);
        let one = self.word(1);
        match extent {
            Extent::Grid => grid,
            Extent::Workgroup => workgroup,
            Extent::Workgroups => {
                let last = self.apply(Opcode::Sub, grid, one);
                let last = self.apply(Opcode::UDiv, last, workgroup);
                self.apply(Opcode::Add, last, one)
            }
        }
    }

    /// A fourth dimension has one work-item, as in OpenCL.
    fn region(&mut self, query: Retired) -> Value {
        let elements = [0, 1, 2, 3].map(|axis: usize| match query {
            Retired::RegionSize if axis < 3 => self.size(Extent::Grid, axis as u32),
            Retired::IdInRegion if axis < 3 => {
                let [group, own] =
                    [WORKGROUP_IDS, WORKITEM_IDS].map(|ids| self.call_target(ids[axis], &[], Type::I32));
                let size = self.size(Extent::Workgroup, axis as u32);
                let first = self.apply(Opcode::Mul, group, size);
                self.apply(Opcode::Add, first, own)
            }
            Retired::RegionSize | Retired::RegionCount => self.word(1),
            _ => self.word(0),
        });
        self.build(&elements)
    }

    /// The caller checks the type of what this gives.
    pub(crate) fn retired(&mut self, retired: Retired, result: Ty, values: &[Typed]) -> Result<Typed> {
        use Retired::*;
        let ty = result.ir;
        let zero = self.word(0);
        let are_plain = values.iter().all(|value| Class::DataOrBoolean.has(value.ty.ir))
            && (Class::Data.has(ty) || result == Ty::VOID);
        let is_word = |value: Typed| value.ty.ir.bits() == 32;
        let value = match (retired, values) {
            _ if !are_plain => return Err(self.misused()),
            (Image(intrinsic, style), _) => self.old_image(intrinsic, style, ty, values)?,
            (Export, _) => self.export(values)?,
            (StoreTyped, _) => self.store_typed(values)?,
            (PackHalves, &[a, b]) if is_word(a) && is_word(b) => {
                let pair = self.call_target(I::CVT_PKRTZ, &[a.value, b.value], Type::F16.with_lanes(2));
                self.reinterpret(pair, Type::I32)
            }
            (LoadConstant, &[resource, offset]) => {
                let operands = [self.descriptor(resource, 4)?, offset.value, zero];
                self.call_target(I::S_BUFFER_LOAD, &operands, ty)
            }
            (LoadVertex, &[resource, offset, index])
                if offset.ty.ir.is_int() && !offset.ty.ir.is_vector() =>
            {
                let offset = self.resize(offset.value, Type::I32, false);
                let operands = [self.descriptor(resource, 4)?, index.value, offset, zero, zero];
                self.call_target(I::STRUCT_BUFFER_LOAD_FORMAT, &operands, ty)
            }
            (LoadDwords, &[resource, address, scalar, offset, offen, idxen, glc, slc, _]) => {
                let (mut operands, policy, has_index) =
                    self.old_buffer_operands([resource, address, scalar, offset, offen, idxen, glc, slc])?;
                operands.push(policy);
                self.call_target(
                    if has_index { I::STRUCT_BUFFER_LOAD } else { I::RAW_BUFFER_LOAD },
                    &operands,
                    ty,
                )
            }
            (FlatAttribute, &[channel, attribute, m0]) => {
                let operands = [self.word(P0), channel.value, attribute.value, m0.value];
                self.call_target(I::INTERP_MOV, &operands, Type::F32)
            }
            (Interpolate, &[channel, attribute, m0, ij]) if ij.ty.ir.lanes() == 2 => {
                let [i, j] = [0, 1].map(|lane| self.lane(ij.value, lane));
                let place = [channel, attribute, m0].map(|a| a.value);
                let partial = self.call_target(I::INTERP_P1, &[&[i][..], &place].concat(), Type::F32);
                self.call_target(I::INTERP_P2, &[&[partial, j][..], &place].concat(), Type::F32)
            }
            (LaneId, []) => {
                let all = self.word(u32::MAX.into());
                [I::MBCNT_LO, I::MBCNT_HI]
                    .into_iter()
                    .fold(zero, |sum, half| self.call_target(half, &[all, sum], Type::I32))
            }
            (KillIfNegative, &[a]) if a.ty == Type::F32.into() => {
                let operands = [a.value, self.scalar(Type::F32, 0), Value::NONE];
                let outcomes = FloatCond::GREATER | FloatCond::EQUAL;
                let stays = self.push(Opcode::FCmp, Type::I1, operands, Flags::empty(), FloatCond(outcomes));
                self.call_target(I::KILL, &[stays], Type::VOID)
            }
            (Kill, []) => {
                let stays = self.scalar(Type::I1, 0);
                self.call_target(I::KILL, &[stays], Type::VOID)
            }
            (Size(extent, axis), []) => self.size(extent, axis),
            (RegionId | RegionCount | RegionSize | IdInRegion, []) => self.region(retired),
            _ => return Err(self.misused()),
        };
        Ok(if self.type_of(value) == Type::VOID {
            Typed::VOID
        } else {
            Typed::new(self.type_of(value), value)
        })
    }
}
