//! Metadata: tuples, strings and numbers, and enough debug information to name a source line.

use wavesmith_ir::Type;
use wavesmith_support::{Loc, Result};

use super::block;
use super::debug_locations::instruction_location;
use super::function::{DEBUG_LOCATION, SAME_DEBUG_LOCATION};
use super::parser::Parser;
use super::stream::{Entry, Record, Stream, characters};
use super::tables::metadata::Node;
use crate::lower::constant::{ConstantId, sign_extended};
use crate::lower::debug_locations::{DebugNodes, LocationNode};
use crate::lower::metadata::{Attachment, Item, Nodes};
use crate::position::SourcePosition;

const VALUE: u64 = 2;
const TUPLE: u64 = 3;
const NAME: u64 = 4;
const DISTINCT_TUPLE: u64 = 5;
const KIND: u64 = 6;
const LOCATION: u64 = 7;
const NAMED_TUPLE: u64 = 10;
const FILE: u64 = 16;
const SUBPROGRAM: u64 = 21;
const LEXICAL_BLOCK: u64 = 22;
const LEXICAL_BLOCK_FILE: u64 = 23;
const STRINGS: u64 = 35;
const DECLARATION_ATTACHMENT: u64 = 36;
const INDEX_OFFSET: u64 = 38;
const INDEX: u64 = 39;

impl<'a> Parser<'a, '_> {
    pub(super) fn metadata_record(&mut self, code: u64, record: &Record<'a>) -> Result<()> {
        let table = &mut self.metadata;
        match code {
            STRINGS => {
                let strings = Stream::strings(record.blob, record.get(0), record.get(1))
                    .ok_or_else(|| record.malformed())?;
                table.nodes.extend(strings.into_iter().map(|text| Node::Leaf(Item::String(text))));
            }
            VALUE => {
                let id = ConstantId(record.get(1) as u32);
                let ty = self.lower.constants.ty(id).ir;
                table.nodes.push(Node::Leaf(match self.lower.constants.lane(id, 0) {
                    Some(bits) if ty == Type::F32 => Item::Float(f32::from_bits(bits as u32).into()),
                    Some(bits) if ty.is_int() => Item::Int(sign_extended(bits, ty.element_bits())),
                    _ => Item::Other,
                }));
            }
            TUPLE | DISTINCT_TUPLE => {
                table
                    .nodes
                    .push(Node::Tuple(table.members.len()..table.members.len() + record.operands.len()));
                table.members.extend_from_slice(&record.operands);
            }
            KIND => {
                let name = characters(record.from(1));
                let attachment = Attachment::named(&name);
                table.kinds.insert(record.get(0), (name, attachment));
            }
            NAME => table.last_name = characters(&record.operands),
            NAMED_TUPLE if table.last_name == b"llvm.module.flags" => {
                table.flags.clone_from(&record.operands)
            }
            NAMED_TUPLE if table.last_name == b"llvm.printf.fmts" => {
                table.printf_formats.clone_from(&record.operands)
            }
            NAMED_TUPLE if table.last_name.starts_with(b"amdgpu.pal.metadata") => {
                table.pal_metadata.extend(record.operands.first())
            }
            NAMED_TUPLE | DECLARATION_ATTACHMENT | INDEX_OFFSET | INDEX => {}
            FILE => table.nodes.push(Node::File { name: record.get(1), directory: record.get(2) }),
            LEXICAL_BLOCK | LEXICAL_BLOCK_FILE => {
                table.nodes.push(Node::LexicalBlock { parent: record.get(1), file: record.get(2) })
            }
            SUBPROGRAM => table.nodes.push(Node::Subprogram { name: record.get(2), file: record.get(4) }),
            LOCATION => {
                let [line, column, scope, inlined_at] = [1, 2, 3, 4].map(|index| record.get(index) as u32);
                table.nodes.push(Node::Location { line, column, scope, inlined_at });
            }
            _ => table.nodes.push(Node::Leaf(Item::Other)),
        }
        Ok(())
    }

    pub(super) fn module_flags(&mut self) {
        for &flag in &self.metadata.flags {
            self.lower.module_flag(&self.metadata.items(flag as usize));
        }
        for &node in &self.metadata.pal_metadata {
            self.lower.pal_metadata(&self.metadata.items(node as usize), <[u8]>::to_vec);
        }
        for &format in &self.metadata.printf_formats {
            if let [Item::String(text)] = self.metadata.items(format as usize)[..] {
                self.lower.module.printf_formats.push(String::from_utf8_lossy(text).into_owned());
            }
        }
    }

    /// Pairs of a kind and a node, after the number of an instruction unless they are the function's.
    pub(super) fn attachments(&mut self, function: usize, record: &Record) -> Result<()> {
        let (instruction, pairs) = record.operands.split_at(record.operands.len() % 2);
        for pair in pairs.chunks(2) {
            let kind = self.metadata.kinds.get(&pair[0]);
            let node = pair[1] as usize;
            match (instruction, kind) {
                ([], Some((name, _))) => self.lower.attach_to_function(function, name, &self.metadata, node),
                (&[number], Some(&(_, Some(attachment)))) => {
                    let lowered = self.body.lowered.get(number as usize).ok_or_else(|| record.malformed())?;
                    self.lower.attach(*lowered, attachment, &self.metadata, node);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The debug location that follows the instruction at `loc`.
    pub(super) fn source_position(&mut self, loc: Loc) -> Option<SourcePosition> {
        let mut bodies = self.functions.iter().filter_map(|function| function.body);
        let span =
            bodies.find(|span| (self.stream.loc(span.start)..self.stream.loc(span.end)).contains(&loc))?;
        let mut body = self.stream.open(span);
        let mut record = Record::default();
        let mut last = None;
        loop {
            let entry = self.stream.next(&mut body, &mut record).ok()??;
            match entry {
                Entry::Block(span) if span.id == block::METADATA => {
                    self.each_record(span, Self::metadata_record).ok()?
                }
                Entry::Record(DEBUG_LOCATION) => last = instruction_location(&record),
                _ => {}
            }
            if record.loc > loc {
                matches!(entry, Entry::Record(DEBUG_LOCATION | SAME_DEBUG_LOCATION)).then_some(())?;
                let LocationNode { line, column, scope, .. } = last?;
                let (_, file) = self.metadata.file(scope)?;
                return Some(SourcePosition { file, line, column });
            }
        }
    }
}
