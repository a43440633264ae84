//! Moves a finished body from the parser of another thread to the main one.

use wavesmith_ir::{Body, KernelArg};

use super::Lower;

/// The lengths of the module's tables that a body can add to.
#[derive(PartialEq, Eq)]
struct TableSizes {
    globals: usize,
    inline_asm: usize,
    signatures: usize,
}

/// All that reading a body can change outside its function.
pub struct SharedState {
    tables: TableSizes,
    expanded_scalars: u64,
}

/// A body that has added nothing to its module.
pub struct BodyApart {
    function: usize,
    body: Body,
    /// With the pointees that the body shows.
    kernel_args: Vec<KernelArg>,
    expanded_scalars: u64,
}

impl Lower {
    pub fn shared_state(&self) -> SharedState {
        let module = &self.module;
        SharedState {
            tables: TableSizes {
                globals: module.globals.len(),
                inline_asm: module.inline_asm.len(),
                signatures: module.signatures.len(),
            },
            expanded_scalars: self.expanded_scalars.spent(),
        }
    }

    /// Takes the body that was read last, if it stands alone. Otherwise undoes what it has added.
    pub fn take_body(&mut self, before: &SharedState) -> Option<BodyApart> {
        let after = self.shared_state();
        let function = self.function;
        let body = std::mem::take(&mut self.module.functions[function].body);
        let kernel_args = std::mem::take(&mut self.module.functions[function].kernel_args);
        let TableSizes { globals, inline_asm, signatures } = before.tables;
        self.module.globals.truncate(globals);
        self.module.inline_asm.truncate(inline_asm);
        self.module.signatures.truncate(signatures);
        let expanded_scalars = after.expanded_scalars - before.expanded_scalars;
        let stands_alone = after.tables == before.tables;
        stands_alone.then_some(BodyApart { function, body, kernel_args, expanded_scalars })
    }

    /// Gives a body to its function, unless that would exceed a limit. The caller then reads the body again,
    /// to report where.
    pub fn adopt(&mut self, apart: BodyApart) -> bool {
        let mut budget = self.expanded_scalars;
        let fits = budget.spend(apart.expanded_scalars);
        if fits {
            self.expanded_scalars = budget;
            let function = &mut self.module.functions[apart.function];
            function.body = apart.body;
            function.kernel_args = apart.kernel_args;
        }
        fits
    }
}
