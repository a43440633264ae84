//! `wavesmith disasm`.

use std::path::{Path, PathBuf};

use wavesmith::{CodeObject, Error, ErrorKind, Target};

use super::{Reported, output};

/// Print a code object, a relocatable object or an offload bundle as assembly
#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    /// A file, or `-` for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The processor: of the bytes with --hex, or of the code object to take from a bundle
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Read text with one instruction a line, such as 0x00,0x00,0x81,0xbf
    #[arg(long, requires = "mcpu")]
    hex: bool,
    /// With --hex, features to switch, such as +wavefrontsize64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true, requires = "hex")]
    mattr: Vec<String>,
}

/// Reads a file and parses it, naming the file in any error.
pub fn read_with<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T, Error>) -> Result<T, Error> {
    let bytes = std::fs::read(path)
        .map_err(|error| Error::new(ErrorKind::Io, format!("cannot read {}: {error}", path.display())))?;
    parse(&bytes).map_err(|error| {
        Error::new(error.kind(), format!("{}: {}", path.display(), error.diagnostics()[0].message()))
    })
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let target = arguments
        .mcpu
        .as_ref()
        .map(|cpu| Target::with_features(cpu, &arguments.mattr.join(",")))
        .transpose()?;
    let text = read_with(&arguments.file, |bytes| match &target {
        Some(target) if arguments.hex => hex_lines(&String::from_utf8_lossy(bytes), target),
        _ => listing(&CodeObject::read_all(bytes)?, target.as_ref()),
    })?;
    Ok(output::write(&arguments.output, text.as_bytes())?)
}

/// The code objects for one target. A program may have several, one from each of its source files.
fn listing(objects: &[CodeObject], wanted: Option<&Target>) -> Result<String, Error> {
    let ids = |objects: &[&CodeObject]| {
        let ids: std::collections::BTreeSet<_> =
            objects.iter().map(|object| object.target().to_string()).collect();
        Vec::from_iter(ids)
    };
    let all: Vec<_> = objects.iter().collect();
    let mut chosen = all.clone();
    if let Some(wanted) = wanted.map(Target::to_string) {
        let is_exact = ids(&all).contains(&wanted);
        chosen.retain(|object| {
            if is_exact {
                object.target().to_string() == wanted
            } else {
                object.target().processor() == wanted
            }
        });
    }
    if ids(&chosen).len() != 1 {
        return Err(Error::new(
            ErrorKind::Usage,
            format!("it has code for {}; choose with --mcpu", ids(&all).join(", ")),
        ));
    }
    let listings: Vec<_> = chosen.into_iter().map(CodeObject::listing).collect();
    Ok(listings.join("\n; The next code object, which must be assembled by itself:\n"))
}

/// One line for each line of bytes: its instruction, or the bytes as data if they are not exactly one.
fn hex_lines(text: &str, target: &Target) -> Result<String, Error> {
    let (mut out, mut bytes) = (String::with_capacity(2 * text.len()), Vec::new());
    for (index, line) in text.lines().enumerate() {
        bytes.clear();
        let words =
            line.as_bytes().split(|byte| matches!(byte, b',' | b'[' | b']') || byte.is_ascii_whitespace());
        for word in words
            .take_while(|word| !matches!(word.first(), Some(b'#' | b';')))
            .filter(|word| !word.is_empty())
        {
            let digit = |digit: &u8| char::from(*digit).to_digit(16);
            let byte = match word {
                [b'0', b'x' | b'X', low] => digit(low),
                [b'0', b'x' | b'X', high, low] => {
                    digit(high).zip(digit(low)).map(|(high, low)| high << 4 | low)
                }
                _ => None,
            };
            let message = || {
                format!(
                    "line {}: expected a byte such as 0x7e, but found {:?}",
                    index + 1,
                    String::from_utf8_lossy(word)
                )
            };
            bytes.push(byte.ok_or_else(|| Error::new(ErrorKind::Input, message()))? as u8);
        }
        match target.disassemble(&bytes) {
            _ if bytes.is_empty() => continue,
            Some((text, len)) if len == bytes.len() => out += &text,
            _ => {
                out += &format!(
                    ".byte {}",
                    bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", ")
                )
            }
        }
        out.push('\n');
    }
    Ok(out)
}
