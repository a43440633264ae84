//! Finds the array in a `.npy` file.
//!
//! The header is a Python literal. General parsers of those take time exponential in its nesting,
//! so this reads just the part of Python that NumPy writes.

use wavesmith::NumberType;

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// Each level of a structured type takes two.
const MAX_DEPTH: u32 = 32;
const DAMAGED: &str = "its .npy header is damaged";
const WRONG_SIZE: &str = "the size of the data does not match the shape and type in the header";

type Result<T> = std::result::Result<T, String>;

enum Literal<'a> {
    Text(&'a [u8]),
    /// A number, `True` or `False`.
    Word(&'a [u8]),
    /// A list, a tuple, or the keys and values of a dictionary in turn.
    Items(Vec<Literal<'a>>),
}

pub struct Header {
    pub len: usize,
    /// None unless the array holds plain numbers.
    pub element: Option<NumberType>,
    pub shape: Vec<usize>,
}

/// Whether this is a zip file whose first member is a `.npy` file.
pub fn is_archive(file: &[u8]) -> bool {
    const NAME_LEN: usize = 26;
    const NAME: usize = 30;
    let Some(header) = file.first_chunk::<NAME>() else { return false };
    let len = u16::from_le_bytes([header[NAME_LEN], header[NAME_LEN + 1]]);
    header.starts_with(b"PK\x03\x04")
        && file[NAME..].get(..len.into()).is_some_and(|name| name.ends_with(b".npy"))
}

/// A kernel sees only the bytes after the header, so an array whose bytes are not
/// in the order that it expects is refused.
pub fn header(file: &[u8]) -> Result<Header> {
    let mut data = file.strip_prefix(MAGIC).ok_or("this is not a .npy file")?;
    let width = match data.split_off(..2) {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        _ => return Err("only versions 1 to 3 of the .npy format are supported".into()),
    };
    let len =
        data.split_off(..width).ok_or(DAMAGED)?.iter().rfold(0, |high, &low| high << 8 | usize::from(low));
    let mut header = data.split_off(..len).ok_or("its .npy header is cut short")?;
    let Literal::Items(entries) = literal(&mut header, MAX_DEPTH)? else { return Err(DAMAGED.into()) };
    let field = |key: &str| {
        let is_key = |entry: &&[Literal]| matches!(entry[0], Literal::Text(text) if text == key.as_bytes());
        entries.chunks_exact(2).find(is_key).map(|entry| &entry[1]).ok_or(DAMAGED)
    };
    let shape = field("shape")?;
    match (field("fortran_order")?, shape) {
        (Literal::Word(b"True"), Literal::Items(extents)) if extents.len() > 1 => {
            Err("the array is in Fortran order; save numpy.ascontiguousarray of it".into())
        }
        (Literal::Word(b"True" | b"False"), _) => {
            let description = field("descr")?;
            if array_size(item_size(description)?, shape)? != data.len() as u64 {
                return Err(WRONG_SIZE.into());
            }
            let element = match description {
                Literal::Text(text) => str::from_utf8(text).ok().and_then(NumberType::from_numpy),
                _ => None,
            };
            let shape = extents(shape)?.into_iter().map(|extent| extent as usize).collect();
            Ok(Header { len: file.len() - data.len(), element, shape })
        }
        _ => Err(DAMAGED.into()),
    }
}

fn literal<'a>(rest: &mut &'a [u8], depth: u32) -> Result<Literal<'a>> {
    let depth =
        depth.checked_sub(1).ok_or_else(|| format!("its header is nested more than {MAX_DEPTH} deep"))?;
    *rest = rest.trim_ascii_start();
    let word = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    if word > 0 {
        return Ok(Literal::Word(rest.split_off(..word).ok_or(DAMAGED)?));
    }
    let close = match *rest.split_off_first().ok_or(DAMAGED)? {
        b'(' => b')',
        b'[' => b']',
        b'{' => b'}',
        quote @ (b'\'' | b'"') => {
            let mut len = 0;
            while *rest.get(len).ok_or(DAMAGED)? != quote {
                len += 1 + usize::from(rest[len] == b'\\');
            }
            return Ok(Literal::Text(&rest.split_off(..=len).ok_or(DAMAGED)?[..len]));
        }
        _ => return Err(DAMAGED.into()),
    };
    let mut items = Vec::new();
    while !eat(rest, close) {
        items.push(literal(rest, depth)?);
        let separator = if close == b'}' && items.len() % 2 == 1 { b':' } else { b',' };
        if !eat(rest, separator) && rest.first() != Some(&close) {
            return Err(DAMAGED.into());
        }
    }
    Ok(Literal::Items(items))
}

fn eat(rest: &mut &[u8], byte: u8) -> bool {
    *rest = rest.trim_ascii_start();
    rest.first() == Some(&byte) && rest.split_off_first().is_some()
}

fn number(digits: &[u8]) -> Result<u64> {
    Ok(str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).ok_or(DAMAGED)?)
}

/// The bytes of a type such as `'<f4'`, or of a list of fields.
fn item_size(description: &Literal) -> Result<u64> {
    match description {
        Literal::Text([b'>', ..]) => Err("the array is big-endian".into()),
        Literal::Text([_, b'O', ..]) => Err("the array holds Python objects".into()),
        Literal::Text([b'<' | b'|' | b'=', kind, rest @ ..]) if b"biufcmMSaUV".contains(kind) => {
            // A time has its unit after this, and a character of Unicode has four bytes.
            let count = number(rest.split(|&byte| byte == b'[').next().unwrap_or(rest))?;
            Ok(count.saturating_mul(if *kind == b'U' { 4 } else { 1 }))
        }
        Literal::Items(fields) => fields.iter().try_fold(0, |sum: u64, field| {
            let Literal::Items(parts) = field else { return Err(DAMAGED.into()) };
            Ok(sum.saturating_add(match &parts[..] {
                [_name, description] => item_size(description)?,
                [_name, description, shape] => array_size(item_size(description)?, shape)?,
                _ => return Err(DAMAGED.into()),
            }))
        }),
        _ => Err(DAMAGED.into()),
    }
}

fn extents(shape: &Literal) -> Result<Vec<u64>> {
    let Literal::Items(items) = shape else { return Err(DAMAGED.into()) };
    items
        .iter()
        .map(|item| if let Literal::Word(digits) = item { number(digits) } else { Err(DAMAGED.into()) })
        .collect()
}

/// Saturates, at a size that no file has.
fn array_size(item_size: u64, shape: &Literal) -> Result<u64> {
    Ok(extents(shape)?.into_iter().fold(item_size, u64::saturating_mul))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(description: &str, order: &str, shape: &str, bytes: usize) -> Result<usize> {
        let header = format!("{{'descr': {description}, 'fortran_order': {order}, 'shape': {shape}, }}  \n");
        let file = [MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes(), &vec![0; bytes]]
            .concat();
        super::header(&file).map(|header| file.len() - header.len)
    }

    #[test]
    fn each_kind_of_type_has_its_size() {
        for (description, shape, bytes) in [
            ("'<f4'", "(2, 3)", 24),
            ("'|b1'", "(5,)", 5),
            ("'<c16'", "()", 16),
            ("'<U3'", "(2,)", 24),
            ("'<M8[ns]'", "(0, 7)", 0),
            (r#"[("it's", '<i2'), ('', '|V2'), (('a\'"', 'b'), [('c', '<f4', (2, 2))])]"#, "(3,)", 60),
        ] {
            assert_eq!(read(description, "False", shape, bytes), Ok(bytes), "{description}");
            assert_eq!(read(description, "False", shape, bytes + 1), Err(WRONG_SIZE.into()));
        }
        assert_eq!(read("'<f4'", "True", "(3,)", 12), Ok(12));
    }

    #[test]
    fn what_a_kernel_would_misread_is_refused() {
        for (description, order, shape, words) in [
            ("'<f4'", "True", "(0, 3)", "Fortran order"),
            ("[('a', '>i2')]", "False", "(0,)", "big-endian"),
            ("'|O'", "False", "(0,)", "Python objects"),
            ("'<f4'", "False", "(4294967296, 4294967296)", WRONG_SIZE),
            ("'<f4'", "False", "(0 1)", DAMAGED),
            (&"{".repeat(9999), "False", "()", "nested more than 32 deep"),
        ] {
            assert!(read(description, order, shape, 0).unwrap_err().contains(words), "{words}");
        }
        assert!(header(b"\x93NUMPY\x02\x00\xff\xff\xff\xff").err().unwrap().contains("cut short"));
    }
}
