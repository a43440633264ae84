//! The printf buffer, and the text that a runtime would make of it.
//!
//! The buffer starts with the number of bytes used and its size. Each record after that is in OpenCL's
//! form or in HIP's, as the formats in the metadata say.

mod format;

use crate::catalog::FaultKind;
use crate::fault::Error;

pub(crate) const BUFFER_BYTES: usize = 4 << 20;
const HEADING_BYTES: usize = 8;
const HIP_FORMAT_IS_HASHED: u32 = 2;
const HIP_SIZE_SHIFT: u32 = 2;
const HIP_SLOT: usize = 8;
/// With less room than this left, a record may have been turned away.
const NEARLY_FULL: usize = 1024;
const ASSERTION: &str = "Device-side assertion `";

pub(crate) fn empty_buffer() -> Vec<u8> {
    let mut bytes = vec![0; BUFFER_BYTES];
    bytes[4..HEADING_BYTES].copy_from_slice(&(BUFFER_BYTES as u32).to_le_bytes());
    bytes
}

fn word(rest: &mut &[u8]) -> Option<u32> {
    rest.split_off(..4)?.first_chunk().copied().map(u32::from_le_bytes)
}

/// The rest of the entry that starts with `key`. Objects that were linked may disagree about it.
fn entry<'a>(formats: &'a [String], key: &str) -> Option<&'a str> {
    let mut found = formats.iter().filter_map(|entry| entry.strip_prefix(key));
    found.next().filter(|&first| found.all(|other| other == first))
}

/// `ID:COUNT:SIZE:…:FORMAT`, and a record of the id and then the arguments.
fn opencl_record(rest: &mut &[u8], formats: &[String]) -> Option<Vec<u8>> {
    let (count, fields) = entry(formats, &format!("{}:", word(rest)?))?.split_once(':')?;
    let mut fields = fields.splitn(count.parse::<usize>().ok()?.checked_add(1)?, ':').collect::<Vec<_>>();
    let escapes =
        [("\\a", "\x07"), ("\\b", "\x08"), ("\\f", "\x0c"), ("\\n", "\n"), ("\\r", "\r"), ("\\v", "\x0b")];
    let text =
        escapes.iter().fold(fields.pop()?.replace("\\72", ":"), |text, (from, to)| text.replace(from, to));
    let arguments = fields.iter().map(|size| rest.split_off(..size.parse().ok()?));
    let mut arguments = arguments.collect::<Option<Vec<_>>>()?.into_iter();
    format::apply(&text, |_| arguments.next())
}

/// `0:0:HASH,FORMAT`, and a record of its size, the hash or else the format, and the arguments.
fn hip_record(rest: &mut &[u8], formats: &[String]) -> Option<Vec<u8>> {
    let control = word(rest)?;
    let mut record = rest.split_off(..((control >> HIP_SIZE_SHIFT) as usize).checked_sub(4)?)?;
    let mut next = |is_string: bool| {
        let size = if is_string { record.iter().position(|&byte| byte == 0)? + 1 } else { 1 };
        record.split_off(..size.next_multiple_of(HIP_SLOT))
    };
    let text = if control & HIP_FORMAT_IS_HASHED != 0 {
        let hash = u64::from_le_bytes(*next(false)?.first_chunk()?);
        entry(formats, &format!("0:0:{hash:x},"))?.into()
    } else {
        String::from_utf8_lossy(format::until_zero(next(true)?))
    };
    format::apply(&text, next)
}

/// What the kernel printed. The first failed assertion becomes the message of the trap that it led to.
pub(crate) fn text(buffer: &[u8], formats: &[String], mut failure: Option<&mut Error>) -> Vec<u8> {
    let used = word(&mut &*buffer).unwrap_or(0) as usize;
    let mut rest = buffer[HEADING_BYTES..].get(..used).unwrap_or_default();
    let read = if formats.iter().all(|entry| entry.starts_with("0:0:")) { hip_record } else { opencl_record };
    let mut text = Vec::new();
    let mut is_explained = false;
    while !rest.is_empty() {
        let Some(record) = read(&mut rest, formats) else {
            // After a fault, a record may have been reserved and never written.
            if failure.is_none() {
                text.extend(b"[the rest of the printf buffer does not match its formats]\n");
            }
            break;
        };
        match (&mut failure, String::from_utf8_lossy(&record)) {
            (Some(Error::Fault(fault)), line)
                if fault.kind == FaultKind::Trap && line.contains(ASSERTION) =>
            {
                if !std::mem::replace(&mut is_explained, true) {
                    fault.message = line.trim_end().into();
                }
            }
            _ => text.extend(&record),
        }
    }
    if used + NEARLY_FULL > BUFFER_BYTES {
        text.extend(b"[the printf buffer is full]\n");
    }
    text
}
