//! The state of the bitcode reader.

use rustc_hash::FxHashMap;
use wavesmith_ir::{InlineAsm, Linkage, Space, Symbol, Visibility};
use wavesmith_support::Result;

use super::stream::{BlockSpan, Record, Stream};
use super::tables::attributes::AttributeTable;
use super::tables::metadata::MetadataTable;
use super::tables::types::TypeTable;
use crate::lower::constant::ConstantId;
use crate::lower::intrinsic::Builtin;
use crate::lower::metadata::Lowered;
use crate::lower::{Lower, Signature};

#[derive(Default)]
pub struct FunctionEntry {
    pub ty: u64,
    pub convention: u64,
    pub attributes: u64,
    pub has_prologue: bool,
    pub body: Option<BlockSpan>,
    /// Set once the function is reached.
    pub signature: Option<Signature>,
}

pub struct Alias {
    pub name: String,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub value: ConstantId,
}

/// What a value that only a call may use stands for.
pub enum Special<'a> {
    Intrinsic(&'a [u8], Option<Builtin>),
    Asm(InlineAsm),
}

/// The function whose body is being read.
#[derive(Default)]
pub struct BodyState {
    /// The numbers of the first parameter, the first constant and the first instruction.
    pub first_param: u32,
    pub first_constant: u32,
    pub first_inst: u32,
    pub blocks: u32,
    pub next_block: u32,
    pub lowered: Vec<Lowered>,
}

pub struct Parser<'a, 'r> {
    pub stream: Stream<'a>,
    pub lower: &'r mut Lower,
    pub strings: &'a [u8],
    pub types: TypeTable,
    pub attributes: AttributeTable,
    pub metadata: MetadataTable<'a>,
    pub scopes: Vec<Vec<u8>>,
    pub sections: Vec<String>,
    pub alloca_space: Space,
    pub triple: Option<String>,
    pub functions: Vec<FunctionEntry>,
    /// Each variable's initialiser, until it is reached.
    pub initializers: Vec<Option<ConstantId>>,
    pub aliases: Vec<Alias>,
    pub special: FxHashMap<u32, Special<'a>>,
    /// What has been reached and not yet read.
    pub work: Vec<Symbol>,
    pub body: BodyState,
}

impl<'a> Parser<'a, '_> {
    /// Calls `handle` with each record of a block.
    pub fn each_record(
        &mut self,
        span: BlockSpan,
        mut handle: impl FnMut(&mut Self, u64, &Record<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut block = self.stream.open(span);
        let mut record = Record::default();
        while let Some(code) = self.stream.next_record(&mut block, &mut record)? {
            self.lower.builder.loc = record.loc;
            handle(self, code, &record)?;
        }
        Ok(())
    }
}
