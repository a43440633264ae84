//! Data and kernel descriptors in a listing.

use std::fmt::Write;

use wavesmith_isa::Os;
use wavesmith_object::{KernelDescriptor, Relocation, RelocationKind};

use super::names;
use super::writer::{Piece, Writer, line};
use crate::descriptor::Block;

const WORDS_A_LINE: usize = 8;
/// A run of this many equal words becomes one `.fill`.
const LEAST_RUN: usize = 8;

impl Writer<'_> {
    /// The `.amdhsa_kernel` block for the descriptor that starts the piece, if one can say it all.
    pub(super) fn kernel_block(&self, piece: &Piece) -> Option<String> {
        if self.object.os != Os::Hsa {
            return None;
        }
        let bytes = piece.bytes.first_chunk()?;
        let kernel = self
            .kernels
            .iter()
            .find(|kernel| kernel.place == (piece.section, piece.start) && kernel.is_regular)?;
        let block = Block::describing(&kernel.descriptor, &self.object.target, self.object.version)?;
        let mut text = format!("\t.amdhsa_kernel {}\n", names::quoted(kernel.name));
        for (directive, value) in block.0 {
            line!(text, "\t\t.amdhsa_{} {value}", directive.name);
        }
        (kernel.descriptor.to_bytes() == *bytes).then_some(text + "\t.end_amdhsa_kernel\n")
    }

    pub(super) fn descriptor(&mut self, piece: &Piece, block: &str) {
        self.out.push_str(block);
        let start = piece.start + KernelDescriptor::SIZE as u64;
        let relocations = &piece.relocations[piece.relocations.partition_point(|r| r.offset < start)..];
        self.data(&Piece { start, bytes: &piece.bytes[KernelDescriptor::SIZE..], relocations, ..*piece });
    }

    pub(super) fn data(&mut self, piece: &Piece) {
        let mut done = 0;
        let mut field = |writer: &mut Self, offset: usize, width: usize, expression: String| {
            if offset >= done && offset + width <= piece.bytes.len() {
                writer.numbers(&piece.bytes[done..offset]);
                line!(writer.out, "\t{} {expression}", [".short", ".long", ".quad"][width / 4]);
                done = offset + width;
            }
        };
        // Linking has filled in the entry of a descriptor that is written as numbers.
        let place = (piece.section, piece.start);
        if let Some(kernel) = self
            .kernels
            .iter()
            .find(|kernel| kernel.place == place && kernel.is_regular && self.object.linked)
        {
            let expression =
                format!("{}@rel64+{}", names::quoted(kernel.name), KernelDescriptor::ENTRY_OFFSET);
            field(self, KernelDescriptor::ENTRY_OFFSET, 8, expression);
        }
        for relocation @ &Relocation { offset, kind, .. } in piece.relocations {
            match self.names.expression(self.object, relocation) {
                Some(expression) if kind != RelocationKind::Rel16 => {
                    field(self, (offset - piece.start) as usize, kind.width(), expression)
                }
                _ => line!(self.out, "\t.error \"a {} relocation here cannot be written\"", kind.name()),
            }
        }
        self.numbers(&piece.bytes[done..]);
    }

    pub(super) fn numbers(&mut self, bytes: &[u8]) {
        let (mut words, tail) = bytes.as_chunks::<4>();
        let run = |words: &[[u8; 4]]| words.iter().take_while(|word| **word == words[0]).count();
        while let Some(&first) = words.first() {
            let mut count = run(words);
            if count >= LEAST_RUN {
                line!(self.out, "\t.fill {count}, 4, {:#x}", u32::from_le_bytes(first));
            } else {
                let most = words.len().min(WORDS_A_LINE);
                count = (1..most).find(|start| run(&words[*start..]) >= LEAST_RUN).unwrap_or(most);
                self.list(".long", words[..count].iter().map(|word| u32::from_le_bytes(*word)), 8);
            }
            words = &words[count..];
        }
        if !tail.is_empty() {
            self.list(".byte", tail.iter().map(|byte| u32::from(*byte)), 2);
        }
    }

    fn list(&mut self, directive: &str, values: impl Iterator<Item = u32>, digits: usize) {
        self.out.extend(["\t", directive]);
        for (index, value) in values.enumerate() {
            _ = write!(self.out, "{}0x{value:0digits$x}", if index == 0 { " " } else { ", " });
        }
        self.out.push('\n');
    }
}
