//! Tells whether a text is in the [dialect of 2016](crate::lower::legacy::dialect), and applies that.

use memchr::memmem;
use wavesmith_ir::{Convention, Linkage, Space};

use super::outline::{Entity, Kind, Outline};
use super::parser::Parser;
use crate::lower::attributes::FunctionAttributes;
use crate::lower::legacy::dialect;
use crate::lower::{Signature, Ty};

/// The data layout decides. Without one, a module is old if it declares an intrinsic of that time and
/// has no opaque pointer.
pub fn is_from_2016(outline: &Outline, text: &[u8]) -> bool {
    if let Some(layout) = outline.data_layout {
        return dialect::is_old_data_layout(layout);
    }
    let is_retired =
        |entity: &Entity| entity.kind == Kind::Declaration && dialect::is_old_intrinsic(entity.name);
    let is_opaque = |at: usize| matches!(text[..at].last(), Some(b' ' | b'('));
    let is_comment =
        |at: usize| text[..at].rsplit(|&byte| byte == b'\n').next().is_some_and(|line| line.contains(&b';'));
    outline.entities.iter().any(is_retired)
        && !memmem::find_iter(text, "ptr ").any(|at| is_opaque(at) && !is_comment(at))
}

impl Parser<'_, '_> {
    /// Today's number of an address space.
    #[inline]
    pub fn space(&self, written: Space) -> Space {
        if self.is_from_2016 { dialect::space(written) } else { written }
    }

    /// Gives a definition the convention that it had without saying so.
    pub fn imply_convention(
        &mut self,
        function: usize,
        signature: &Signature,
        attributes: &FunctionAttributes,
    ) {
        let data = &mut self.lower.module.functions[function];
        if data.convention != Convention::C {
            return;
        }
        let is_called = || memmem::find_iter(self.cursor.bytes, &format!("@{}(", data.name)).count() > 1;
        if let Some(shader) = dialect::shader_convention(&attributes.ir) {
            data.convention = shader;
        } else if signature.result == Ty::VOID && data.linkage == Linkage::External && !is_called() {
            data.convention = Convention::Kernel;
        }
    }
}
