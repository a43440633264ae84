//! Names the kind of a file that was given in place of another. It is asked only after reading has failed.

use wavesmith_llvm_reader::is_bitcode;
use wavesmith_support::{Diagnostic, Loc, Sources, decoded};

use crate::{Error, ErrorKind, Language};

/// What a reader expects, or what a file seems to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Ir,
    KernelC,
    Assembly,
    CodeObject,
    /// Something that wavesmith never reads, as it is called in a sentence.
    Foreign(&'static str),
}

use Kind::*;

const ELF: &[u8] = b"\x7fELF";

/// The first bytes of binary formats.
const MAGIC: [(&[u8], Kind); 15] = [
    (b"__CLANG_OFFLOAD_BUNDLE__", CodeObject),
    (b"CCOB", CodeObject),
    (b"\x03\x02\x23\x07", Foreign("SPIR-V")),
    (b"\x07\x23\x02\x03", Foreign("SPIR-V")),
    (b"\x50\xed\x55\xba", Foreign("a CUDA fat binary")),
    (b"DXBC", Foreign("a Direct3D shader")),
    (b"MTLB", Foreign("a Metal library")),
    (b"ML\xefR", Foreign("MLIR")),
    (b"\x93NUMPY", Foreign("a NumPy array")),
    (b"!<arch>\n", Foreign("an archive")),
    (b"PK\x03\x04", Foreign("a zip file")),
    (b"\x1f\x8b", Foreign("a gzip file")),
    (b"\x28\xb5\x2f\xfd", Foreign("a zstd file")),
    (b"\xfd7zXZ", Foreign("an xz file")),
    (b"version https://git-lfs", Foreign("a Git LFS pointer")),
];

/// How lines start in one kind of text and in no other.
const LINES: [(&[&str], Kind); 7] = [
    (&[".target sm_", ".visible .entry", ".address_size "], Foreign("PTX")),
    (&["; SPIR-V", "OpCapability "], Foreign("SPIR-V")),
    (&["#version "], Foreign("GLSL")),
    (&["module {", "module attributes", "tt.func ", "func.func ", "llvm.func "], Foreign("MLIR")),
    (&["target triple", "; ModuleID", "define ", "declare "], Ir),
    (&[".amdgcn_target", ".amdhsa_kernel", ".globl", "s_endpgm"], Assembly),
    (&["#include ", "kernel void", "__kernel ", "__global__ ", "extern \"C\""], KernelC),
];

impl From<Language> for Kind {
    fn from(language: Language) -> Self {
        if language == Language::Llvm { Ir } else { KernelC }
    }
}

impl Kind {
    /// Also says whether it is sure.
    fn of(bytes: &[u8]) -> Option<(Self, bool)> {
        let guess = || Self::of_text(&decoded(bytes.into())).map(|kind| (kind, false));
        Self::of_binary(bytes).map(|kind| (kind, true)).or_else(guess)
    }

    fn of_binary(bytes: &[u8]) -> Option<Self> {
        const MACHINE_OFFSET: usize = 18;
        const CUDA: u16 = 190;
        const AMDGPU: u16 = 224;
        if bytes.starts_with(ELF) {
            let machine = bytes.get(MACHINE_OFFSET..).and_then(<[u8]>::first_chunk);
            return Some(match machine.map(|bytes| u16::from_le_bytes(*bytes)) {
                Some(AMDGPU) | None => CodeObject,
                Some(CUDA) => Foreign("an NVIDIA cubin"),
                Some(_) => Foreign("an ELF file for another processor"),
            });
        }
        let found = MAGIC.iter().find(|(magic, _)| bytes.starts_with(magic));
        found.map(|entry| entry.1).or(is_bitcode(bytes).then_some(Ir)).or(match bytes {
            [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
                Some(Foreign("UTF-16 with no byte-order mark"))
            }
            _ => None,
        })
    }

    /// The first line that tells decides.
    fn of_text(bytes: &[u8]) -> Option<Self> {
        bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start).find_map(|line| {
            let tells = |start: &&str| line.starts_with(start.as_bytes());
            LINES.iter().find(|(starts, _)| starts.iter().any(tells)).map(|entry| entry.1)
        })
    }

    fn name(self) -> &'static str {
        match self {
            Ir => "LLVM IR",
            KernelC => "kernel C",
            Assembly => "assembly",
            CodeObject => "an AMD GPU code object",
            Foreign(name) => name,
        }
    }

    fn in_place_of(self, expected: Self, is_sure: bool) -> String {
        let verb = if is_sure { "is" } else { "looks like" };
        let advice = match (self, expected) {
            (Ir | KernelC, Assembly | CodeObject) => "; `wavesmith compile` takes it",
            (Ir, _) => "; name it .ll or .bc, or give its language",
            (KernelC, _) => "; name it .cl or .hip, or give its language",
            (Assembly, _) => "; `wavesmith asm` takes it",
            (CodeObject, _) => "; `wavesmith disasm` and `wavesmith run` take it",
            (Foreign(_), _) => "",
        };
        format!("this {verb} {}, not {}{advice}", self.name(), expected.name())
    }
}

/// The errors of reading the first of `sources`, unless it is not of the `expected` kind at all.
pub(crate) fn with_kind_named(
    mut errors: Vec<Diagnostic>,
    sources: &Sources,
    expected: Kind,
) -> Vec<Diagnostic> {
    let found = sources.files().first().and_then(|file| Kind::of(&file.bytes));
    if let Some((kind, is_sure)) = found.filter(|&(kind, _)| kind != expected) {
        // A guess may be wrong, so the first error stays beside it.
        errors.truncate(usize::from(!is_sure));
        errors.insert(0, *Diagnostic::error(Loc::NONE, kind.in_place_of(expected, is_sure)));
    }
    errors
}

/// Says what `bytes` are, if they are known to be other than `expected`.
pub(crate) fn mismatch(bytes: &[u8], expected: Kind) -> Option<String> {
    let (kind, is_sure) = Kind::of(bytes)?;
    (kind != expected).then(|| kind.in_place_of(expected, is_sure))
}

#[cfg(feature = "cli")]
pub(crate) fn is_code_object(bytes: &[u8]) -> bool {
    Kind::of_binary(bytes) == Some(CodeObject)
}

#[cfg(feature = "cli")]
pub(crate) fn is_source(bytes: &[u8]) -> bool {
    matches!(Kind::of(bytes), Some((Ir | KernelC, _)))
}

/// The error for `bytes` that could not be read as a code object.
pub(crate) fn not_a_code_object(bytes: &[u8], error: impl ToString) -> Error {
    Error::new(ErrorKind::Input, mismatch(bytes, CodeObject).unwrap_or_else(|| error.to_string()))
}
