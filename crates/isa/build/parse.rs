//! Reads one row of the table. `table/README.md` describes the syntax.

use std::collections::BTreeSet;

/// In the order of `InstructionSet`.
pub const SETS: [&str; 24] = [
    "600", "700", "800", "9g", "900", "904", "906", "908", "90a", "94g", "942", "950", "1010", "1013",
    "1011", "1030", "1100", "1150", "1170", "1200", "125g", "1250s", "1250", "1251",
];

/// Each format with the number of its opcodes and the flags that it implies, in the order of `Format`.
#[rustfmt::skip]
pub const FORMATS: [(&str, usize, &str); 26] = [
    ("sop1", 256, "salu"), ("sop2", 128, "salu"), ("sopk", 32, "salu"), ("sopc", 128, "salu"),
    ("sopp", 128, "salu"), ("smem", 256, "smem"),
    ("vop1", 256, "valu"), ("vop2", 64, "valu"), ("vopc", 256, "valu"), ("vop3", 1024, "valu"),
    ("vop3p", 256, "valu"), ("scaled", 512, "valu"), ("vopd", 64, "valu"),
    ("vintrp", 4, "valu interp"), ("vinterp", 128, "valu interp"), ("ldsdir", 4, "lds_direct"),
    ("ds", 256, "ds"), ("flat", 256, "flat"), ("global", 256, "flat flat_global"),
    ("scratch", 256, "flat flat_scratch"), ("mubuf", 256, "buffer"), ("mtbuf", 16, "buffer"),
    ("mimg", 256, "image"), ("vimage", 256, "image"), ("vsample", 256, "image"), ("exp", 1, "export"),
];

pub type Result<T> = std::result::Result<T, String>;

#[derive(Clone)]
pub struct Operands {
    pub dst: Vec<String>,
    pub src: Vec<String>,
}

pub struct Row {
    pub name: String,
    pub operands: Operands,
    pub flags: BTreeSet<String>,
    pub matrix: Option<MatrixShape>,
    pub encodings: Vec<Encoding>,
}

pub struct MatrixShape {
    pub rows: u8,
    pub columns: u8,
    pub depth: u8,
    pub blocks: u8,
    pub sparse: bool,
    pub factors: [String; 2],
    pub addend: String,
    pub result: String,
}

pub struct Encoding {
    /// Bit `i` stands for `SETS[i]`.
    pub sets: u32,
    pub format: usize,
    pub opcode: usize,
    pub mnemonic: String,
    pub aliases: Vec<String>,
    pub dual_opcode: usize,
    /// Its mnemonic as half of a pair, or nothing.
    pub dual_mnemonic: String,
    pub traits: BTreeSet<String>,
    pub operands: Operands,
}

pub fn row(line: &str) -> Result<Row> {
    let mut columns: Vec<_> = line.split('|').map(str::trim).collect();
    let matrix = if columns.len() == 5 { Some(matrix_shape(columns.remove(3))?) } else { None };
    let [name, signature, words, encodings] = columns[..] else {
        return Err("a row has four columns, or five with a matrix shape".into());
    };
    let operands = operands(signature)?;
    let (changes, flags): (Vec<_>, Vec<_>) =
        words.split_whitespace().partition(|w| w.starts_with(['+', '-']));
    let encodings: Vec<_> =
        encodings.split(';').map(|text| encoding(text, name, &operands, &changes)).collect::<Result<_>>()?;
    let implied = FORMATS[encodings[0].format].2.split(' ');
    let accumulates =
        operands.src.get(2).is_some_and(|slot| slot.starts_with("tied:")).then_some("accumulates");
    let flags: BTreeSet<_> = flags.into_iter().chain(implied).chain(accumulates).map(String::from).collect();
    if matrix.is_some() != (flags.contains("mfma") || flags.contains("wmma")) {
        return Err("rows with 'mfma' or 'wmma' have a matrix shape, and no others do".into());
    }
    Ok(Row { name: name.into(), operands, flags, matrix, encodings })
}

/// Reads a column such as `32x32x4 blocks=2: f32 = f16 f16`.
fn matrix_shape(text: &str) -> Result<MatrixShape> {
    let number = |digits: &str| digits.parse().map_err(|_| format!("'{digits}' is not a number"));
    let (layout, types) = text.split_once(':').ok_or("a matrix shape needs a ':'")?;
    let mut words = layout.split_whitespace();
    let dimensions: Vec<_> = words.next().unwrap_or_default().split('x').collect();
    let [rows, columns, depth] = dimensions[..] else {
        return Err("a matrix shape starts with ROWSxCOLUMNSxDEPTH".into());
    };
    let (result, a, b, addend) = match types.split_whitespace().collect::<Vec<_>>()[..] {
        [result, "=", a, b] => (result, a, b, result),
        [result, "=", a, b, addend] => (result, a, b, addend),
        _ => return Err("a matrix shape ends with RESULT = A B, and perhaps the addend".into()),
    };
    let mut shape = MatrixShape {
        rows: number(rows)?,
        columns: number(columns)?,
        depth: number(depth)?,
        blocks: 1,
        sparse: false,
        factors: [a.into(), b.into()],
        addend: addend.into(),
        result: result.into(),
    };
    for word in words {
        match word.strip_prefix("blocks=") {
            Some(count) => shape.blocks = number(count)?,
            None if word == "sparse" => shape.sparse = true,
            None => return Err(format!("unexpected '{word}'")),
        }
    }
    Ok(shape)
}

fn operands(text: &str) -> Result<Operands> {
    let (dst, src) = text.split_once('=').ok_or("operands need an '='")?;
    let list = |side: &str| side.split_whitespace().map(String::from).collect();
    Ok(Operands { dst: list(dst), src: list(src) })
}

fn encoding(text: &str, name: &str, row_operands: &Operands, row_changes: &[&str]) -> Result<Encoding> {
    let (text, operands) = match text.split_once('(') {
        Some((text, own)) => (text, operands(own.trim_end().trim_end_matches(')'))?),
        None => (text, row_operands.clone()),
    };
    let mut words = text.split_whitespace();
    let mut next = |what| words.next().ok_or(format!("an encoding lacks its {what}"));
    let sets = sets(next("instruction sets")?)?;
    let format = next("format")?;
    let opcode = next("opcode")?;
    let mut encoding = Encoding {
        sets,
        format: FORMATS.iter().position(|f| f.0 == format).ok_or(format!("unknown format '{format}'"))?,
        opcode: usize::from_str_radix(opcode.trim_start_matches("0x"), 16).map_err(|why| why.to_string())?,
        mnemonic: name.into(),
        aliases: Vec::new(),
        dual_opcode: 0,
        dual_mnemonic: String::new(),
        traits: default_traits(format, &operands),
        operands,
    };
    if encoding.opcode >= FORMATS[encoding.format].1 {
        return Err(format!("{opcode} is too large for {format}"));
    }
    let mut words = row_changes.iter().copied().chain(words);
    while let Some(word) = words.next() {
        if let Some(name) = word.strip_prefix('+') {
            encoding.traits.insert(name.into());
        } else if let Some(name) = word.strip_prefix('-') {
            encoding.traits.remove(name);
        } else if let Some((opcode, halves)) =
            word.strip_prefix("dual=").and_then(|rest| rest.split_once(':'))
        {
            encoding.dual_opcode = opcode.parse().map_err(|_| format!("bad dual opcode '{opcode}'"))?;
            encoding.traits.extend(halves.split(',').map(|half| format!("dual_{half}")));
        } else {
            match (word, words.next()) {
                ("as", Some(mnemonic)) => encoding.mnemonic = mnemonic.into(),
                ("dual_as", Some(mnemonic)) => encoding.dual_mnemonic = mnemonic.into(),
                ("also", Some(list)) => encoding.aliases = list.split(',').map(String::from).collect(),
                _ => return Err(format!("unexpected '{word}'")),
            }
        }
    }
    if encoding.dual_mnemonic.is_empty() && encoding.traits.iter().any(|name| name.starts_with("dual_")) {
        encoding.dual_mnemonic = encoding.mnemonic.replacen("v_", "v_dual_", 1);
    }
    Ok(encoding)
}

fn sets(list: &str) -> Result<u32> {
    let index =
        |name| SETS.iter().position(|set| *set == name).ok_or(format!("unknown instruction set '{name}'"));
    list.split(',').try_fold(0, |mask, range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let first = if first == "125x" { "125g" } else { first };
        let last = if last == "125x" { "1251" } else { last };
        Ok((index(first)?..=index(last)?).fold(mask, |mask, set| mask | 1 << set))
    })
}

/// A slot's prefix, which may be empty, and its type.
pub fn split_slot(slot: &str) -> (&str, &str) {
    slot.split_once(':').unwrap_or(("", slot))
}

fn default_traits(format: &str, operands: &Operands) -> BTreeSet<String> {
    let mut traits = BTreeSet::new();
    let short = matches!(format, "vop1" | "vop2" | "vopc");
    if !short && !matches!(format, "vop3" | "vop3p" | "vinterp" | "vintrp" | "scaled") {
        return traits;
    }
    let is_float = |ty| matches!(ty, "f16" | "bf16" | "f32" | "f64" | "2f16" | "2bf16" | "2f32");
    for (index, slot) in operands.src.iter().enumerate().take(3) {
        let (prefix, ty) = split_slot(slot);
        if is_float(ty) && !matches!(prefix, "k" | "tied") {
            traits.extend([format!("neg{index}"), format!("abs{index}")]);
        }
    }
    let result = operands.dst.first().map_or("", |slot| split_slot(slot).1);
    let narrow = operands.dst.iter().chain(&operands.src).all(|slot| {
        matches!(
            split_slot(slot).1,
            "b16" | "f16" | "bf16" | "b32" | "f32" | "2b16" | "2f16" | "2bf16" | "mask"
        )
    });
    let rules = [
        ("clamp", is_float(result) || format == "vopc" && traits.contains("neg1")),
        ("omod", is_float(result) && !matches!(format, "vop3p" | "vinterp")),
        ("vop3", short),
        ("sdwa", short && narrow),
        ("dpp", short && narrow),
        ("vop3_dpp", narrow && (short || format == "vop3")),
        ("op_sel", format == "vop3p" && result.starts_with('2')),
    ];
    traits.extend(rules.iter().filter(|rule| rule.1).map(|rule| rule.0.to_string()));
    traits
}
