//! Assembles inline assembly, once its operands have their registers.

mod decode;
pub mod module;
mod template;

use wavesmith_asm::Definitions;
use wavesmith_ir::Module;
use wavesmith_isa::Os;
use wavesmith_isa::Target;
use wavesmith_support::{Result, bail_unsupported};

use self::decode::decode_statement;
use self::template::substitute;
use wavesmith_mir::Code;

/// Assembles every statement of allocated code, and decodes it for the hazard pass.
pub fn assemble(
    code: &mut Code,
    module: &Module,
    mut definitions: Definitions,
    target: &Target,
    os: Os,
) -> Result<()> {
    for (number, call) in code.asm.iter_mut().enumerate() {
        let text = substitute(&module.inline_asm[call.index].text, call, number)?;
        let snippet = definitions.assemble_statement(&text, call.loc, target, os)?;
        if !snippet.relocations.is_empty() {
            bail_unsupported!(
                call.loc,
                "inline assembly that names a symbol is not supported; pass its address as an operand"
            );
        }
        call.bytes = snippet.code;
        decode_statement(call, target);
    }
    Ok(())
}
