//! `wavesmith disasm`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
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

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read {}: {error}", path.display()))
}

/// Reads a file and parses it, naming the file in any error.
pub fn read_with<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T, Error>) -> Result<T, Error> {
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, &error))?;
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
    output::spare_input(&arguments.file, &arguments.output)?;
    if let Some(target) = target.as_ref().filter(|_| arguments.hex) {
        let file = File::open(&arguments.file).map_err(|error| unreadable(&arguments.file, &error))?;
        return Ok(output::stream(&arguments.output, |output| {
            hex_lines(file, &arguments.file, target, output)
        })?);
    }
    let text = read_with(&arguments.file, |bytes| listing(&CodeObject::read_all(bytes)?, target.as_ref()))?;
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
///
/// The text goes through small buffers, since touching fresh memory for all of it takes a quarter of the time.
fn hex_lines(file: File, path: &Path, target: &Target, output: &mut dyn Write) -> io::Result<()> {
    const CHUNK_BYTES: usize = 32 << 10;
    let mut input = BufReader::with_capacity(CHUNK_BYTES, file);
    let (mut chunk, mut out, mut bytes, mut line) = (Vec::new(), String::new(), Vec::new(), 0);
    loop {
        next_lines(&mut input, &mut chunk).map_err(|error| io::Error::other(unreadable(path, &error)))?;
        if chunk.is_empty() {
            return Ok(());
        }
        let mut rest = &chunk[..];
        while !rest.is_empty() {
            bytes.clear();
            line += 1;
            rest = hex_line(rest, &mut bytes).ok_or_else(|| {
                let message = format!("{}: line {line}: expected bytes such as 0x00,0x7e", path.display());
                io::Error::other(Error::new(ErrorKind::Input, message))
            })?;
            if !bytes.is_empty() {
                let start = out.len();
                if target.disassemble(&bytes, &mut out) != Some(bytes.len()) {
                    let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
                    out.replace_range(start.., &format!(".byte {}", bytes.join(", ")));
                }
                out.push('\n');
            }
        }
        output.write_all(out.as_bytes())?;
        out.clear();
    }
}

/// Replaces `lines` by what the reader has at hand, up to the end of a line.
fn next_lines(input: &mut impl BufRead, lines: &mut Vec<u8>) -> io::Result<()> {
    lines.clear();
    lines.extend_from_slice(input.fill_buf()?);
    input.consume(lines.len());
    input.read_until(b'\n', lines).map(drop)
}

/// Appends the bytes of the first line, and gives the lines after it.
fn hex_line<'a>(mut text: &'a [u8], bytes: &mut Vec<u8>) -> Option<&'a [u8]> {
    // A table, since branches on random digits are mispredicted.
    const DIGITS: [u8; 256] = {
        let (mut table, mut byte) = ([u8::MAX; 256], 0);
        while byte < 128u8 {
            if let Some(digit) = (byte as char).to_digit(16) {
                table[byte as usize] = digit as u8;
            }
            byte += 1;
        }
        table
    };
    let digit = |byte: &u8| DIGITS[usize::from(*byte)];
    // The usual spelling is read a word at a time.
    while let Some(word) = text.first_chunk::<20>() {
        let (fields, _) = word.as_chunks::<5>();
        let is_plain = |field: &[u8; 5]| (field[..2] == *b"0x") & (digit(&field[2]) | digit(&field[3]) < 16);
        let is_separated =
            fields[..3].iter().all(|field| field[4] == b',') && matches!(word[19], b',' | b'\n');
        if !(is_separated && fields.iter().all(is_plain)) {
            break;
        }
        bytes.extend([0, 1, 2, 3].map(|index| digit(&fields[index][2]) << 4 | digit(&fields[index][3])));
        text = &text[word.len()..];
        if word[19] == b'\n' {
            return Some(text);
        }
    }
    loop {
        text = match text {
            [b'0', b'x' | b'X', high, low, rest @ ..] if digit(high) | digit(low) < 16 => {
                bytes.push(digit(high) << 4 | digit(low));
                rest.strip_prefix(b",").unwrap_or(rest)
            }
            [b'0', b'x' | b'X', low, rest @ ..] if digit(low) < 16 => {
                bytes.push(digit(low));
                rest
            }
            [b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..] => return Some(rest),
            [b',' | b'[' | b']' | b' ' | b'\t', rest @ ..] => rest,
            [b'#' | b';', ..] => &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..],
            [] => return Some(text),
            _ => return None,
        };
    }
}
