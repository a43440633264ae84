//! Assembly text to code objects.

use std::fmt::Write;
use std::path::PathBuf;

use annotate_snippets::Level;
use wavesmith_asm::{Assembly, Settings};
use wavesmith_support::{Sources, decoded};

use crate::file_kind::{Kind, mismatch, with_kind_named};
use crate::guard::guarded;
use crate::{Diagnostic, Emit, Error, ErrorKind, Output, Source, Target};

/// Assembles text in the syntax of `llvm-mc`.
///
/// ```
/// use wavesmith::{Assembler, Emit, Source, Target};
///
/// let source = Source::new("stop.s", "stop: s_endpgm");
/// let output = Assembler::new(&Target::new("gfx942")?).assemble(&source, Emit::Object)?;
/// assert!(output.bytes().starts_with(b"\x7fELF"));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Assembler {
    settings: Settings,
}

/// Each instruction of a file with its bytes, and what is wrong with the other lines.
#[derive(Clone, Debug)]
pub struct Encodings {
    instructions: Vec<(String, Vec<u8>)>,
    error: Option<Error>,
}

impl Assembler {
    /// An assembler for `target`.
    pub fn new(target: &Target) -> Self {
        Self { settings: Settings::new(target.isa, target.os) }
    }

    /// An assembler for the target that `source` names with `.amdgcn_target`, at the wave size of its
    /// first kernel, with `features` switched as by [`Target::with_features`].
    pub fn for_source(source: &Source, features: &str) -> Result<Self, Error> {
        let text = decoded((*source.bytes).into());
        let Some((os, id, wave_size)) = wavesmith_asm::named_target(&String::from_utf8_lossy(&text)) else {
            if let Some(problem) = mismatch(&text, Kind::Assembly) {
                return Err(Error::new(ErrorKind::Input, format!("{}: {problem}", source.name)));
            }
            return Err(Error::new(
                ErrorKind::Usage,
                format!("{} has no .amdgcn_target, so the processor must be given", source.name),
            ));
        };
        let mut isa = Target::with_features(&id, features)?.isa;
        if let Some(size) =
            wave_size.filter(|size| isa.supports_wave_size(*size) && !features.contains("wavefrontsize"))
        {
            isa = isa.with_wave_size(size);
        }
        Ok(Self::new(&Target::from_isa(isa, os)))
    }

    /// Makes `.include` and `.incbin` also look here, after the including file's own directory.
    #[must_use]
    pub fn include_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.settings.include_directories.push(directory.into());
        self
    }

    /// Sets a symbol before the first line.
    #[must_use]
    pub fn define(mut self, name: &str, value: i64) -> Self {
        self.settings.definitions.push((name.into(), value));
        self
    }

    /// Assembles `source`. The error has a diagnostic for each faulty line.
    pub fn assemble(&self, source: &Source, emit: Emit) -> Result<Output, Error> {
        guarded("the assembler", || self.build(source, emit))
    }

    fn build(&self, source: &Source, emit: Emit) -> Result<Output, Error> {
        let mut sources = Sources::default();
        let Assembly { object, errors, warnings, .. } = run(source, &self.settings, &mut sources)?;
        if !errors.is_empty() {
            return Err(Error::located(errors, &sources));
        }
        let bytes = match emit {
            Emit::CodeObject => object
                .write_hsaco()
                .map_err(|error| Error::new(ErrorKind::Input, format!("{}: {error}", source.name)))?,
            Emit::Nothing => Vec::new(),
            Emit::Object => object.write_relocatable(),
            Emit::Assembly | Emit::Preprocessed => wavesmith_asm::listing(&object).into_bytes(),
        };
        let warnings = warnings.into_iter().map(|warning| Diagnostic::new(Level::WARNING, warning, &sources));
        let included = sources.files()[1..].iter().map(|file| PathBuf::from(&*file.name));
        Ok(Output::new(bytes, warnings.collect(), included.collect()))
    }

    /// Encodes every instruction of `source` that has no fault. Fields that need a relocation are 0.
    pub fn encodings(&self, source: &Source) -> Encodings {
        guarded("the assembler", || self.encode(source))
            .unwrap_or_else(|error| Encodings { instructions: Vec::new(), error: Some(error) })
    }

    fn encode(&self, source: &Source) -> Result<Encodings, Error> {
        let mut sources = Sources::default();
        let assembly =
            run(source, &Settings { keep_instructions: true, ..self.settings.clone() }, &mut sources)?;
        let target = &self.settings.target;
        let instructions = assembly.instructions.iter().map(|placed| {
            let bytes = &assembly.object[placed.section].bytes[placed.bytes.clone()];
            // A label's offset, or a later symbol's value, is only in the bytes.
            let mut inst = placed.inst;
            let mut text = String::with_capacity(64);
            if placed.was_pending
                && let Some((encoded, _)) = wavesmith_isa::decode(bytes, target)
            {
                inst = encoded;
            }
            wavesmith_isa::print(&inst, target, &mut text);
            (text, bytes.to_vec())
        });
        Ok(Encodings {
            instructions: instructions.collect(),
            error: (!assembly.errors.is_empty()).then(|| Error::located(assembly.errors, &sources)),
        })
    }
}

fn run<'a>(source: &'a Source, settings: &Settings, sources: &mut Sources<'a>) -> Result<Assembly, Error> {
    let base = source.add_to(sources).map(|file| file.base);
    let assembly = base.and_then(|base| wavesmith_asm::assemble(sources, base, settings));
    let mut assembly = assembly.map_err(|error| Error::located([*error], sources))?;
    if !assembly.errors.is_empty() {
        assembly.errors = with_kind_named(assembly.errors, sources, Kind::Assembly);
    }
    Ok(assembly)
}

impl Encodings {
    /// The text and bytes of each instruction, in order.
    pub fn instructions(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.instructions.iter().map(|(text, bytes)| (&**text, &**bytes))
    }

    /// The faults of the lines that are left out.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}

/// Prints a line such as `s_endpgm ; encoding: [0x00,0x00,0x81,0xbf]` for each instruction.
impl std::fmt::Display for Encodings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut line = String::new();
        for (text, bytes) in self.instructions() {
            line.clear();
            line.extend([text, " ; encoding: "]);
            for (index, byte) in bytes.iter().enumerate() {
                line += if index == 0 { "[0x" } else { ",0x" };
                line.extend(
                    [byte >> 4, byte & 15].into_iter().filter_map(|digit| char::from_digit(digit.into(), 16)),
                );
            }
            f.write_str(&line).and_then(|()| f.write_char(']')).and_then(|()| f.write_char('\n'))?;
        }
        Ok(())
    }
}
