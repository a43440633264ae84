//! `wavesmith disasm --hex`: lines of bytes to lines of assembly.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use wavesmith::{Error, ErrorKind, Target};
use wavesmith_support::decoded;

use super::input;

/// The text goes through small buffers, since touching fresh memory for all of it takes a quarter of the time.
const CHUNK_BYTES: usize = 32 << 10;

/// The file as UTF-8. Plain text starts with ASCII, and only that can be read in pieces.
fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let mut input = BufReader::with_capacity(CHUNK_BYTES, input::open(path)?);
    if input.fill_buf()?.first().is_none_or(u8::is_ascii) {
        return Ok(Box::new(input));
    }
    let mut whole = Vec::new();
    input.read_to_end(&mut whole)?;
    Ok(Box::new(io::Cursor::new(decoded(whole.into()))))
}

/// One line for each line of bytes: its instruction, or the bytes as data if they are not exactly one.
pub fn disassemble(path: &Path, target: &Target, output: &mut dyn Write) -> io::Result<()> {
    let unreadable = |error| io::Error::other(Error::unreadable(input::name(path), error));
    let mut input = open(path).map_err(unreadable)?;
    let mut chunk = Vec::new();
    let mut out = String::new();
    let mut bytes = Vec::new();
    let mut line = 0;
    loop {
        next_lines(&mut input, &mut chunk).map_err(unreadable)?;
        if chunk.is_empty() {
            return Ok(());
        }
        let mut rest = &chunk[..];
        while !rest.is_empty() {
            bytes.clear();
            line += 1;
            rest = hex_line(rest, &mut bytes).ok_or_else(|| {
                let message = format!("{}: line {line}: expected bytes such as 0x00,0x7e", input::name(path));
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
        let mut table = [u8::MAX; 256];
        let mut byte = 0;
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
            // Bytes that are separated by semicolons must not pass for a comment.
            [b';', b'0', b'x' | b'X', ..] => return None,
            [b'#' | b';', ..] => &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..],
            [] => return Some(text),
            _ => return None,
        };
    }
}
