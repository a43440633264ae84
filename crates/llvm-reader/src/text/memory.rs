//! Instructions that address or access memory.

use smallvec::SmallVec;
use wavesmith_ir::{Access, AccessFlags, AtomicOp, Ordering, Scope, Space};
use wavesmith_support::Result;

use super::parser::Parser;
use super::window::{self, has};
use crate::lower::{Ty, Typed};

/// The keywords before the operands of an access.
struct Keywords {
    access: Access,
    /// Whether each element of a vector is atomic by itself.
    is_elementwise: bool,
}

impl Parser<'_, '_> {
    #[inline(never)]
    pub fn element_pointer(&mut self) -> Result<Typed> {
        let flags = self.flags();
        let ty = self.ty()?;
        let base = self.next_operand()?;
        if !self.continues() {
            return self.lower.element_pointer(ty, flags, base, &[]);
        }
        let first = self.operand()?;
        if self.cursor.peek() != b',' {
            return self.lower.element_pointer(ty, flags, base, &[first]);
        }
        let mut indices = SmallVec::<[Typed; 4]>::from_slice(&[first]);
        while self.continues() {
            indices.push(self.operand()?);
        }
        self.lower.element_pointer(ty, flags, base, &indices)
    }

    pub fn alloca(&mut self) -> Result<Typed> {
        let ty = self.ty()?;
        let mut count = None;
        let mut align = None;
        let mut space = self.space(Space::FLAT);
        while self.continues() {
            if self.cursor.eat_word("align") {
                align = Some(self.alignment()?);
            } else if self.cursor.eat_word("addrspace") {
                space = self.space_in_parentheses()?;
            } else {
                count = Some(self.operand()?);
            }
        }
        self.lower.alloca(ty, count, align, space)
    }

    #[inline]
    fn volatility(&mut self) -> Access {
        let flags =
            if self.cursor.eat_word("volatile") { AccessFlags::VOLATILE } else { AccessFlags::empty() };
        Access { flags, ..Access::default() }
    }

    /// Reads `volatile`, and for an atomic access `elementwise`. They may come in either order.
    #[inline]
    fn keywords(&mut self, is_atomic: bool) -> Keywords {
        let came_first = is_atomic && self.cursor.eat_word("elementwise");
        let access = self.volatility();
        let is_elementwise = came_first || is_atomic && self.cursor.eat_word("elementwise");
        Keywords { access, is_elementwise }
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let start = self.cursor;
        Ok(match self.cursor.word() {
            b"unordered" => Ordering::Unordered,
            b"monotonic" => Ordering::Monotonic,
            b"acquire" => Ordering::Acquire,
            b"release" => Ordering::Release,
            b"acq_rel" => Ordering::AcqRel,
            b"seq_cst" => Ordering::SeqCst,
            _ => return Err(start.expected("a memory ordering")),
        })
    }

    fn scope_and_ordering(&mut self, access: &mut Access) -> Result<()> {
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            let start = self.cursor;
            let scope = Scope::named(self.cursor.raw_string()?);
            let (scope, flags) = scope.ok_or_else(|| start.error("AMD GPUs have no such scope"))?;
            access.scope = scope;
            access.flags |= flags;
            self.cursor.expect(b')')?;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    /// Reads `, align N`, if that comes.
    #[inline(always)]
    fn access_alignment(&mut self, ty: Ty, access: Access) -> Result<Access> {
        let window = self.cursor.window();
        if has(window, 0, b", align ")
            && let Some((align, end)) = window::number::<3>(window, 8)
            && align.is_power_of_two()
        {
            self.cursor.pass(window, end);
            return Ok(Access { align_log2: align.ilog2() as u8, ..access });
        }
        let mut align = None;
        if self.continues() {
            self.cursor.expect_word("align")?;
            align = Some(self.alignment()?);
        }
        Ok(Access { align_log2: self.lower.align_log2(ty, align), ..access })
    }

    #[inline(never)]
    pub fn load(&mut self) -> Result<Typed> {
        // A type here means that no keyword comes.
        let Some(ty) = self.common_type().map(Ty::from) else { return self.any_load() };
        let pointer = self.next_operand()?;
        let access = self.access_alignment(ty, Access::default())?;
        self.lower.load(ty, pointer, access)
    }

    fn any_load(&mut self) -> Result<Typed> {
        let is_atomic = self.cursor.eat_word("atomic");
        let Keywords { mut access, is_elementwise } = self.keywords(is_atomic);
        let ty = self.ty()?;
        let pointer = self.next_operand()?;
        if is_atomic {
            self.scope_and_ordering(&mut access)?;
        }
        let access = self.access_alignment(ty, access)?;
        if is_elementwise {
            return self.lower.elementwise_load(ty, pointer, access);
        }
        self.lower.load(ty, pointer, access)
    }

    #[inline(never)]
    pub fn store(&mut self) -> Result<Typed> {
        let Some(ty) = self.common_type().map(Ty::from) else { return self.any_store() };
        let value = self.value(ty)?;
        let pointer = self.next_operand()?;
        let access = self.access_alignment(ty, Access::default())?;
        self.lower.store(value, pointer, access).map(|()| Typed::VOID)
    }

    fn any_store(&mut self) -> Result<Typed> {
        let is_atomic = self.cursor.eat_word("atomic");
        let Keywords { mut access, is_elementwise } = self.keywords(is_atomic);
        let value = self.operand()?;
        let pointer = self.next_operand()?;
        if is_atomic {
            self.scope_and_ordering(&mut access)?;
        }
        let access = self.access_alignment(value.ty, access)?;
        if is_elementwise {
            return self.lower.elementwise_store(value, pointer, access).map(|()| Typed::VOID);
        }
        self.lower.store(value, pointer, access).map(|()| Typed::VOID)
    }

    pub fn atomic(&mut self) -> Result<Typed> {
        let Keywords { mut access, is_elementwise } = self.keywords(true);
        let start = self.cursor;
        access.op = atomic_op(self.cursor.word()).ok_or_else(|| start.expected("an atomic operation"))?;
        let pointer = self.operand()?;
        let operand = self.next_operand()?;
        self.scope_and_ordering(&mut access)?;
        let access = self.access_alignment(operand.ty, access)?;
        if is_elementwise {
            return self.lower.elementwise_atomic(pointer, operand, access);
        }
        self.lower.atomic(pointer, operand, access)
    }

    pub fn compare_exchange(&mut self) -> Result<Typed> {
        self.cursor.eat_word("weak");
        let mut access = self.volatility();
        let pointer = self.operand()?;
        let expected = self.next_operand()?;
        let new = self.next_operand()?;
        self.scope_and_ordering(&mut access)?;
        access.ordering = access.ordering.or_on_failure(self.ordering()?);
        let access = self.access_alignment(new.ty, access)?;
        self.lower.compare_exchange(pointer, expected, new, access)
    }

    pub fn fence(&mut self) -> Result<Typed> {
        let mut access = Access::default();
        self.scope_and_ordering(&mut access)?;
        self.lower.fence(access);
        Ok(Typed::VOID)
    }
}

fn atomic_op(word: &[u8]) -> Option<AtomicOp> {
    Some(match word {
        b"xchg" => AtomicOp::Xchg,
        b"add" => AtomicOp::Add,
        b"sub" => AtomicOp::Sub,
        b"and" => AtomicOp::And,
        b"nand" => AtomicOp::Nand,
        b"or" => AtomicOp::Or,
        b"xor" => AtomicOp::Xor,
        b"max" => AtomicOp::SMax,
        b"min" => AtomicOp::SMin,
        b"umax" => AtomicOp::UMax,
        b"umin" => AtomicOp::UMin,
        b"fadd" => AtomicOp::FAdd,
        b"fsub" => AtomicOp::FSub,
        b"fmax" | b"fmaximumnum" => AtomicOp::FMax,
        b"fmin" | b"fminimumnum" => AtomicOp::FMin,
        b"fmaximum" => AtomicOp::FMaximum,
        b"fminimum" => AtomicOp::FMinimum,
        b"uinc_wrap" => AtomicOp::IncWrap,
        b"udec_wrap" => AtomicOp::DecWrap,
        b"usub_cond" => AtomicOp::SubCond,
        b"usub_sat" => AtomicOp::SubSat,
        _ => return None,
    })
}
