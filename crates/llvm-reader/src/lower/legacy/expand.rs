//! Intrinsics that LLVM has dropped, each rewritten as today's operations.

use smallvec::SmallVec;
use wavesmith_ir::prototype::Class;
use wavesmith_ir::{Access, AccessFlags, FloatCond, Intrinsic as I, Opcode, Space, Type, Value};
use wavesmith_support::Result;

use super::names::{Extent, Retired, WORKGROUP_IDS, WORKITEM_IDS};
use crate::lower::{Lower, Ty, Typed};

/// The parameter of `interp.mov` that is the attribute's value at the first vertex.
const P0: u64 = 2;
/// The byte offsets, in a dispatch packet, of the workgroup's three 16-bit sizes and the grid's 32-bit ones.
const PACKET_WORKGROUP_SIZE: u32 = 4;
const PACKET_GRID_SIZE: u32 = 12;

/// An old buffer access in today's terms.
struct BufferOperands {
    /// From the resource to the scalar offset.
    operands: SmallVec<[Value; 8]>,
    policy: Value,
    has_index: bool,
}

impl Lower {
    /// The bits of an operand that has to be a constant.
    pub(super) fn known(&self, operand: Typed) -> Result<u64> {
        self.builder
            .constant(operand.value)
            .ok_or_else(|| self.error("this operand of the intrinsic must be a constant"))
    }

    /// Descriptors were vectors of bytes, or wide integers.
    pub(super) fn descriptor(&mut self, operand: Typed, dwords: u32) -> Result<Value> {
        self.require(
            operand.ty.ir.bits() == 32 * dwords,
            "this descriptor does not have the size of its kind",
        )?;
        Ok(self.builder.bitcast(Type::I32.with_lanes(dwords), operand.value))
    }

    fn flag(&mut self, operand: Typed) -> Result<Value> {
        let is_set = self.known(operand)? != 0;
        Ok(self.builder.int(Type::I1, is_set.into()))
    }

    fn old_buffer_operands(&mut self, operands: [Typed; 8]) -> Result<BufferOperands> {
        let [resource, address, scalar_offset, offset, offen, idxen, glc, slc] = operands;
        let words = [scalar_offset, offset].iter().all(|word| word.ty == Type::I32.into());
        self.require_usage(words && address.ty.ir.element() == Type::I32)?;
        let has_offset = self.known(offen)? != 0;
        let has_index = self.known(idxen)? != 0;
        let needed = u32::from(has_offset) + u32::from(has_index);
        self.require(address.ty.ir.lanes() >= needed, "`offen` with `idxen` needs an address of two dwords")?;
        let mut all = SmallVec::from_slice(&[self.descriptor(resource, 4)?]);
        all.extend(has_index.then(|| self.builder.extract(address.value, 0)));
        let own = if has_offset {
            self.builder.extract(address.value, has_index.into())
        } else {
            self.builder.int(Type::I32, 0)
        };
        all.extend([self.builder.op(Opcode::Add, &[own, offset.value]), scalar_offset.value]);
        let policy = u64::from(self.known(glc)? != 0) | u64::from(self.known(slc)? != 0) << 1;
        Ok(BufferOperands { operands: all, policy: self.builder.int(Type::I32, policy), has_index })
    }

    fn store_typed(&mut self, values: &[Typed]) -> Result<Value> {
        let &[resource, data, channels, address, scalar, offset, layout, number, offen, idxen, glc, slc, _] =
            values
        else {
            return Err(self.misused());
        };
        let BufferOperands { mut operands, policy, has_index } =
            self.old_buffer_operands([resource, address, scalar, offset, offen, idxen, glc, slc])?;
        let channels = self.known(channels)?;
        let layout = self.known(layout)?;
        let number = self.known(number)?;
        let fits = (1..=data.ty.ir.lanes().into()).contains(&channels) && layout < 16 && number < 8;
        self.require_usage(fits && data.ty.ir.element_bits() == 32)?;
        let elements: SmallVec<[Value; 4]> =
            (0..channels as u32).map(|lane| self.builder.extract(data.value, lane)).collect();
        operands.insert(0, self.builder.vector(&elements));
        operands.extend([self.builder.int(Type::I32, layout | number << 4 | I::SPLIT_FORMAT), policy]);
        Ok(self.builder.intrinsic(
            if has_index { I::STRUCT_TBUFFER_STORE } else { I::RAW_TBUFFER_STORE },
            Type::VOID,
            &operands,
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
        Ok(self.builder.intrinsic(intrinsic, Type::VOID, &operands))
    }

    fn constant_load(&mut self, base: I, offset: u32, ty: Type) -> Value {
        let base = self.builder.intrinsic(base, Type::ptr(Space::CONSTANT), &[]);
        let access = Access {
            offset: offset as i32,
            flags: AccessFlags::INVARIANT,
            ..Access::aligned(u64::from(offset | 4))
        };
        self.builder.load(ty, base, access)
    }

    fn size(&mut self, extent: Extent, axis: u32) -> Value {
        if self.has_sizes_before_arguments {
            // Three dwords of each precede a kernel's arguments where there is no operating system.
            let first = match extent {
                Extent::Workgroups => 0,
                Extent::Grid => 3,
                Extent::Workgroup => 6,
            };
            return self.constant_load(I::KERNARG_SEGMENT_PTR, 4 * (first + axis), Type::I32);
        }
        let grid = self.constant_load(I::DISPATCH_PTR, PACKET_GRID_SIZE + 4 * axis, Type::I32);
        let workgroup = self.constant_load(I::DISPATCH_PTR, PACKET_WORKGROUP_SIZE + 2 * axis, Type::I16);
        let workgroup = self.builder.resize(Type::I32, workgroup, false);
        let one = self.builder.int(Type::I32, 1);
        match extent {
            Extent::Grid => grid,
            Extent::Workgroup => workgroup,
            Extent::Workgroups => {
                let last = self.builder.op(Opcode::Sub, &[grid, one]);
                let last = self.builder.op(Opcode::UDiv, &[last, workgroup]);
                self.builder.op(Opcode::Add, &[last, one])
            }
        }
    }

    /// A fourth dimension has one work-item, as in OpenCL.
    fn region(&mut self, query: Retired) -> Value {
        let elements = [0, 1, 2, 3].map(|axis: usize| match query {
            Retired::RegionSize if axis < 3 => self.size(Extent::Grid, axis as u32),
            Retired::IdInRegion if axis < 3 => {
                let [group, own] = [WORKGROUP_IDS, WORKITEM_IDS]
                    .map(|ids| self.builder.intrinsic(ids[axis], Type::I32, &[]));
                let size = self.size(Extent::Workgroup, axis as u32);
                let first = self.builder.op(Opcode::Mul, &[group, size]);
                self.builder.op(Opcode::Add, &[first, own])
            }
            Retired::RegionSize | Retired::RegionCount => self.builder.int(Type::I32, 1),
            _ => self.builder.int(Type::I32, 0),
        });
        self.builder.vector(&elements)
    }

    /// The caller checks the type of what this gives.
    pub(crate) fn retired(&mut self, retired: Retired, result: Ty, values: &[Typed]) -> Result<Typed> {
        use Retired::*;
        let ty = result.ir;
        let zero = self.builder.int(Type::I32, 0);
        let are_plain = values.iter().all(|value| Class::DataOrBoolean.has(value.ty.ir))
            && (Class::Data.has(ty) || result == Ty::VOID);
        let is_word = |value: Typed| value.ty.ir.bits() == 32;
        let value = match (retired, values) {
            _ if !are_plain => return Err(self.misused()),
            (Image(intrinsic, style), _) => self.old_image(intrinsic, style, ty, values)?,
            (Export, _) => self.export(values)?,
            (StoreTyped, _) => self.store_typed(values)?,
            (PackHalves, &[a, b]) if is_word(a) && is_word(b) => {
                let pair = self.builder.intrinsic(I::CVT_PKRTZ, Type::F16.with_lanes(2), &[a.value, b.value]);
                self.builder.bitcast(Type::I32, pair)
            }
            (LoadConstant, &[resource, offset]) => {
                let operands = [self.descriptor(resource, 4)?, offset.value, zero];
                self.builder.intrinsic(I::S_BUFFER_LOAD, ty, &operands)
            }
            (LoadVertex, &[resource, offset, index]) if offset.is_scalar_int() => {
                let offset = self.builder.resize(Type::I32, offset.value, false);
                let operands = [self.descriptor(resource, 4)?, index.value, offset, zero, zero];
                self.builder.intrinsic(I::STRUCT_BUFFER_LOAD_FORMAT, ty, &operands)
            }
            (LoadDwords, &[resource, address, scalar, offset, offen, idxen, glc, slc, _]) => {
                let BufferOperands { mut operands, policy, has_index } =
                    self.old_buffer_operands([resource, address, scalar, offset, offen, idxen, glc, slc])?;
                operands.push(policy);
                self.builder.intrinsic(
                    if has_index { I::STRUCT_BUFFER_LOAD } else { I::RAW_BUFFER_LOAD },
                    ty,
                    &operands,
                )
            }
            (FlatAttribute, &[channel, attribute, m0]) => {
                let operands = [self.builder.int(Type::I32, P0), channel.value, attribute.value, m0.value];
                self.builder.intrinsic(I::INTERP_MOV, Type::F32, &operands)
            }
            (Interpolate, &[channel, attribute, m0, ij]) if ij.ty.ir.lanes() == 2 => {
                let [i, j] = [0, 1].map(|lane| self.builder.extract(ij.value, lane));
                let place = [channel, attribute, m0].map(|a| a.value);
                let partial = self.builder.intrinsic(I::INTERP_P1, Type::F32, &[&[i][..], &place].concat());
                self.builder.intrinsic(I::INTERP_P2, Type::F32, &[&[partial, j][..], &place].concat())
            }
            (LaneId, []) => {
                let all = self.builder.int(Type::I32, u32::MAX.into());
                [I::MBCNT_LO, I::MBCNT_HI]
                    .into_iter()
                    .fold(zero, |sum, half| self.builder.intrinsic(half, Type::I32, &[all, sum]))
            }
            (KillIfNegative, &[a]) if a.ty == Type::F32.into() => {
                let stays = self.builder.fcmp_imm(FloatCond::GREATER | FloatCond::EQUAL, a.value, 0.0);
                self.builder.intrinsic(I::KILL, Type::VOID, &[stays])
            }
            (Kill, []) => {
                let stays = self.builder.int(Type::I1, 0);
                self.builder.intrinsic(I::KILL, Type::VOID, &[stays])
            }
            (Size(extent, axis), []) => self.size(extent, axis),
            (RegionId | RegionCount | RegionSize | IdInRegion, []) => self.region(retired),
            _ => return Err(self.misused()),
        };
        Ok(if self.builder.ty(value) == Type::VOID {
            Typed::VOID
        } else {
            Typed::new(self.builder.ty(value), value)
        })
    }
}
