//! The text that a runtime makes of the printf buffer, and of the messages that come by host calls.
//!
//! The buffer starts with the number of bytes used and its size. Each record after that is in OpenCL's
//! form or in HIP's, as the formats in the metadata say.

mod format;

use crate::catalog::FaultKind;
use crate::fault::{ASSERTION, Error};
use crate::store::Store;

pub(crate) const BUFFER_BYTES: usize = 4 << 20;
const HEADING_BYTES: usize = 8;
const HIP_FORMAT_IS_HASHED: u32 = 2;
const HIP_SIZE_SHIFT: u32 = 2;
const HIP_SLOT: usize = 8;
/// With less room than this left, a record may have been turned away.
const NEARLY_FULL: usize = 1024;

const TO_STANDARD_ERROR: u32 = 1;

/// What one call printed.
pub(crate) struct Printed {
    pub text: Vec<u8>,
    pub is_error: bool,
}

impl Printed {
    fn plain(text: impl Into<Vec<u8>>) -> Self {
        Self { text: text.into(), is_error: false }
    }
}

pub(crate) fn empty_buffer() -> Option<Store> {
    Store::zeroed(BUFFER_BYTES).inspect(|store| store.write(4, 4, BUFFER_BYTES as u32))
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

fn hip_argument<'a>(record: &mut &'a [u8], is_string: bool) -> Option<&'a [u8]> {
    let size = if is_string { record.iter().position(|&byte| byte == 0)? + 1 } else { 1 };
    record.split_off(..size.next_multiple_of(HIP_SLOT))
}

/// `0:0:HASH,FORMAT`, and a record of its size, the hash or else the format, and the arguments.
fn hip_record(rest: &mut &[u8], formats: &[String]) -> Option<Vec<u8>> {
    let control = word(rest)?;
    let mut record = rest.split_off(..((control >> HIP_SIZE_SHIFT) as usize).checked_sub(4)?)?;
    let mut next = |is_string| hip_argument(&mut record, is_string);
    let text = if control & HIP_FORMAT_IS_HASHED != 0 {
        let hash = u64::from_le_bytes(*next(false)?.first_chunk()?);
        entry(formats, &format!("0:0:{hash:x},"))?.into()
    } else {
        String::from_utf8_lossy(format::until_zero(next(true)?))
    };
    format::apply(&text, next)
}

/// A message of a host call has a word that names the stream, then the format, and then the arguments.
pub(crate) fn message(mut message: &[u8]) -> Printed {
    let mut next = |is_string| hip_argument(&mut message, is_string);
    let stream = next(false).and_then(|mut control| word(&mut control));
    let format = next(true).map(|bytes| String::from_utf8_lossy(format::until_zero(bytes)));
    let text = format.and_then(|format| format::apply(&format, next));
    Printed {
        text: text.unwrap_or_else(|| b"[a call of printf does not match its format]\n".into()),
        is_error: stream.is_some_and(|stream| stream & TO_STANDARD_ERROR != 0),
    }
}

/// The records of the printf buffer.
pub(crate) fn records(buffer: &Store, formats: &[String], has_faulted: bool) -> Vec<Printed> {
    let used = buffer.read(0, 4) as usize;
    let mut bytes = vec![0; if used <= BUFFER_BYTES - HEADING_BYTES { used } else { 0 }];
    buffer.read_bytes(HEADING_BYTES, &mut bytes);
    let mut rest = &bytes[..];
    let read = if formats.iter().all(|entry| entry.starts_with("0:0:")) { hip_record } else { opencl_record };
    let mut records = Vec::new();
    while !rest.is_empty() {
        let Some(record) = read(&mut rest, formats) else {
            // After a fault, a record may have been reserved and never written.
            if !has_faulted {
                records.push(Printed::plain("[the rest of the printf buffer does not match its formats]\n"));
            }
            break;
        };
        records.push(Printed::plain(record));
    }
    if used + NEARLY_FULL > BUFFER_BYTES {
        records.push(Printed::plain("[the printf buffer is full]\n"));
    }
    records
}

/// Makes the first failed assertion the message of the trap that it led to, and drops the others.
pub(crate) fn explain_trap(printed: &mut Vec<Printed>, failure: &mut Error) {
    let Error::Fault(fault) = failure else { return };
    let is_assertion = |it: &mut Printed| String::from_utf8_lossy(&it.text).contains(ASSERTION);
    if fault.kind == FaultKind::Trap
        && let [first, ..] = &Vec::from_iter(printed.extract_if(.., is_assertion))[..]
    {
        fault.message = String::from_utf8_lossy(&first.text).trim_end().into();
    }
}
