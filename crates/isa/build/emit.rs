//! Writes the parsed rows as Rust and as index files.
//!
//! Nothing emitted holds a pointer, so loading the program relocates none of it.

use std::collections::BTreeSet;

use crate::hash::{MNEMONIC_BUCKETS, mnemonic_hash};
use crate::parse::{FORMATS, MatrixShape, Operands, Result, Row, SETS, split_slot};

/// Gives equal items the same number.
#[derive(Default)]
struct Pool(Vec<String>);

impl Pool {
    fn index(&mut self, item: String) -> usize {
        self.0.iter().position(|other| *other == item).unwrap_or_else(|| {
            self.0.push(item);
            self.0.len() - 1
        })
    }
}

/// The index files. An entry is the number of an encoding or a spelling plus one, or 0 for none.
struct Indexes {
    by_op: Vec<u16>,
    by_opcode: Vec<u16>,
}

fn opcode_base(format: usize) -> usize {
    FORMATS[..format].iter().map(|format| format.1).sum()
}

pub fn files(rows: &[Row]) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut names = String::new();
    let mut name = |text: &str| {
        names += text;
        format!("Name({}, {})", names.len() - text.len(), text.len())
    };
    let mut shapes = Pool::default();
    let mut matrix_shapes = Pool::default();
    let mut flags = Pool::default();
    let mut traits = Pool::default();
    let mut row_items = Vec::new();
    let mut encodings = Vec::new();
    let mut spellings = Vec::new();
    let mut constants = String::new();
    let mut buckets = vec![0; MNEMONIC_BUCKETS];
    let indexes = indexes(rows)?;
    for (op, row) in rows.iter().enumerate() {
        let row_name = name(&row.name);
        let scalar = row.flags.contains("salu");
        let row_shape = shapes.index(shape(&row.operands, scalar)?);
        let row_flags = flags.index(union("Flags", &row.flags));
        let matrix = row.matrix.as_ref().map(|shape| matrix_shapes.index(matrix_shape(shape)));
        row_items.push(format!(
            "Row {{ name: {row_name}, flags: F{row_flags}, shape: {row_shape}, matrix_shape: {matrix:?} }}"
        ));
        constants += &format!("pub const {}: Op = Op({op});\n", row.name.to_uppercase());
        let mut spelled: Vec<(&str, String, u32)> = Vec::new();
        for encoding in &row.encodings {
            let mut spell = |text, sets| {
                let known = spelled.iter().position(|other| other.0 == text).unwrap_or_else(|| {
                    spelled.push((text, if text == row.name { row_name.clone() } else { name(text) }, 0));
                    spelled.len() - 1
                });
                spelled[known].2 |= sets;
                spelled[known].1.clone()
            };
            let mnemonic = spell(encoding.mnemonic.as_str(), encoding.sets);
            for alias in &encoding.aliases {
                spell(alias, encoding.sets);
            }
            let dual_mnemonic = name(&encoding.dual_mnemonic);
            encodings.push(format!(
                "Encoding {{ op: Op({op}), format: Format::{}, opcode: {}, dual_opcode: {}, flags: F{row_flags}, \
                 traits: T{}, shape: {}, mnemonic: {mnemonic}, dual_mnemonic: {dual_mnemonic} }}",
                camel_case(FORMATS[encoding.format].0),
                encoding.opcode,
                encoding.dual_opcode,
                traits.index(union("Traits", &encoding.traits)),
                shapes.index(shape(&encoding.operands, scalar)?),
            ));
        }
        for (text, name, sets) in spelled {
            spellings.push(format!("Spelling {{ name: {name}, op: Op({op}), sets: {sets} }}"));
            let probes = (mnemonic_hash(text.as_bytes())..).map(|bucket| bucket % MNEMONIC_BUCKETS);
            let free = probes.take(MNEMONIC_BUCKETS / 2).find(|bucket| buckets[*bucket] == 0);
            buckets[free.ok_or("MNEMONIC_BUCKETS is too small")?] = spellings.len() as u16;
        }
    }

    let mut table = format!("static NAMES: &str = {names:?};\n");
    for (prefix, ty, pool) in [("F", "Flags", flags), ("T", "Traits", traits)] {
        for (index, value) in pool.0.iter().enumerate() {
            table += &format!("const {prefix}{index}: {ty} = {value};\n");
        }
    }
    let bases = (0..=FORMATS.len()).map(|format| opcode_base(format).to_string()).collect();
    table += &format!("const ROW_COUNT: usize = {};\n", rows.len());
    for (name, ty, items) in [
        ("ROWS", "Row", row_items),
        ("SHAPES", "Shape", shapes.0),
        ("MATRIX_SHAPES", "MatrixShape", matrix_shapes.0),
        ("ENCODINGS", "Encoding", encodings),
        ("SPELLINGS", "Spelling", spellings),
        ("OPCODE_BASES", "usize", bases),
    ] {
        table += &format!("static {name}: [{ty}; {}] = [\n{}\n];\n", items.len(), items.join(",\n"));
    }
    let bytes = |index: &[u16]| index.iter().flat_map(|entry| entry.to_le_bytes()).collect();
    Ok(vec![
        ("table.rs", table.into_bytes()),
        ("ops.rs", constants.into_bytes()),
        ("by_op.bin", bytes(&indexes.by_op)),
        ("by_opcode.bin", bytes(&indexes.by_opcode)),
        ("by_mnemonic.bin", bytes(&buckets)),
    ])
}

fn indexes(rows: &[Row]) -> Result<Indexes> {
    let opcodes = opcode_base(FORMATS.len());
    let dual_base = FORMATS.iter().position(|format| format.0 == "vopd").map_or(0, opcode_base);
    let mut indexes =
        Indexes { by_op: vec![0; SETS.len() * rows.len()], by_opcode: vec![0; SETS.len() * opcodes] };
    let encodings = rows.iter().enumerate().flat_map(|(op, row)| row.encodings.iter().map(move |e| (op, e)));
    for (number, (op, encoding)) in (1..).zip(encodings) {
        for set in (0..SETS.len()).filter(|set| encoding.sets >> set & 1 != 0) {
            let claim = |entry: &mut u16, what| match std::mem::replace(entry, number) {
                earlier if earlier == 0 || earlier == number => Ok(()),
                _ => Err(format!("{}: its {what} is already taken on gfx{}", rows[op].name, SETS[set])),
            };
            claim(&mut indexes.by_op[set * rows.len() + op], "row")?;
            claim(
                &mut indexes.by_opcode[set * opcodes + opcode_base(encoding.format) + encoding.opcode],
                "opcode",
            )?;
            if encoding.traits.iter().any(|name| name.starts_with("dual_")) {
                claim(
                    &mut indexes.by_opcode[set * opcodes + dual_base + encoding.dual_opcode],
                    "dual opcode",
                )?;
            }
        }
    }
    Ok(indexes)
}

fn camel_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn union(ty: &str, names: &BTreeSet<String>) -> String {
    names
        .iter()
        .fold(format!("{ty}::empty()"), |sum, name| format!("{sum}.union({ty}::{})", name.to_uppercase()))
}

fn matrix_shape(shape: &MatrixShape) -> String {
    let MatrixShape { rows, columns, depth, blocks, sparse, .. } = shape;
    let element = |name: &String| format!("MatrixElement::{}", camel_case(name));
    let factors = shape.factors.each_ref().map(element).join(", ");
    let addend = element(&shape.addend);
    let result = element(&shape.result);
    format!(
        "MatrixShape {{ rows: {rows}, columns: {columns}, depth: {depth}, blocks: {blocks}, sparse: {sparse}, \
         factors: [{factors}], addend: {addend}, result: {result} }}"
    )
}

fn shape(operands: &Operands, scalar: bool) -> Result<String> {
    let side = |slots: &[String], count: usize, default: &str| {
        if slots.len() > count {
            return Err(format!("too many operands in '{}'", slots.join(" ")));
        }
        let slots = (0..count).map(|index| slot(slots.get(index).map_or("-", String::as_str), default));
        Ok(slots.collect::<Result<Vec<_>>>()?.join(", "))
    };
    let (dst, src) = if scalar { ("s", "sck") } else { ("v", "vsck") };
    Ok(format!(
        "Shape {{ dst: [{}], src: [{}] }}",
        side(&operands.dst, 2, dst)?,
        side(&operands.src, 5, src)?
    ))
}

fn slot(text: &str, default: &str) -> Result<String> {
    if text == "-" {
        return Ok("Slot::ABSENT".into());
    }
    let (prefix, ty) = split_slot(text);
    let (ty, wave64_len) = ty.split_once('/').unwrap_or((ty, "0"));
    let (role, letters) = match prefix {
        "" if ty == "mask" => ("Value", "s"),
        "" => ("Value", default),
        "k" => ("Literal", "k"),
        "tied" => ("Tied", ""),
        _ if prefix.chars().all(|letter| "vasck".contains(letter)) => ("Value", prefix),
        _ => return Ok(format!("Slot::immediate(Immediate::{})", camel_case(prefix))),
    };
    // The letters are in the order of the bits of `Accepts`.
    let accepts: u8 = letters.chars().filter_map(|letter| "vasck".find(letter)).map(|bit| 1 << bit).sum();
    Ok(format!("Slot::new(Role::{role}, OperandType::{}, {accepts}, {wave64_len})", operand_type(ty)?))
}

fn operand_type(ty: &str) -> Result<String> {
    let bits = ty.strip_prefix('b').and_then(|bits| bits.parse::<u32>().ok());
    Ok(match (ty.split_once('*'), ty.strip_prefix('2'), bits) {
        (Some((element, len)), ..) => format!("{}Tuple({len})", element.to_uppercase()),
        (_, Some(element), _) => format!("Packed{}", element.to_uppercase()),
        (.., Some(bits)) if bits > 64 => format!("Tuple({})", bits / 32),
        _ if ty == "mask" => "Mask".into(),
        _ if ty == "splat" => "SplatF16".into(),
        _ if matches!(ty, "b16" | "f16" | "bf16" | "b32" | "f32" | "b64" | "f64") => ty.to_uppercase(),
        _ => return Err(format!("unknown operand type '{ty}'")),
    })
}
