//! Turns `intrinsics.txt` into constants, a sorted table, its distinct prototypes and a macro of opcodes.

use std::fmt::Write;

/// The expression of a list of `Slot`s. `variables` has the letters that the prototype has used so far.
fn slots<'a>(list: &'a str, variables: &mut Vec<&'a str>) -> String {
    let slot = |word: &'a str| {
        let class = match &word[..1] {
            "." => return "Slot::Rest".into(),
            "T" => "Data",
            "B" => "DataOrBoolean",
            "I" => "Integer",
            "N" => "Narrow",
            "W" => "Word",
            "F" => "Float",
            "D" => "WideFloat",
            "P" => "Pointer",
            "p" => return format!("Slot::Fixed(Type::ptr(Space({})))", &word[1..]),
            _ => {
                let (element, lanes) = word.split_once('x').unwrap_or((word, "1"));
                return format!("Slot::Fixed(Type::{}.with_lanes({lanes}))", element.to_uppercase());
            }
        };
        let number = variables.iter().position(|&own| own == word).unwrap_or_else(|| {
            variables.push(word);
            variables.len() - 1
        });
        format!("Slot::Variable(Class::{class}, {number})")
    };
    format!("&[{}]", list.split_terminator(',').map(slot).collect::<Vec<String>>().join(", "))
}

fn prototype(text: &str) -> String {
    let (results, operands) = text.trim_end_matches(')').split_once('(').expect("a prototype has brackets");
    let mut variables = Vec::new();
    let [results, operands] = [results, operands].map(|list| slots(list, &mut variables));
    format!("Prototype {{ results: {results}, operands: {operands} }},\n")
}

/// One line of the table.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Row<'a> {
    name: &'a str,
    effect: &'a str,
    lanes: &'a str,
    family: &'a str,
    opcode: &'a str,
    prototype: &'a str,
}

fn row(line: &str) -> Row<'_> {
    let columns: Vec<&str> = line.split_whitespace().collect();
    let [name, effect, lanes, family, opcode, prototype] = columns[..] else {
        panic!("`{line}` does not have six columns")
    };
    Row { name, effect, lanes, family, opcode, prototype }
}

fn main() {
    println!("cargo::rerun-if-changed=intrinsics.txt");
    let text = std::fs::read_to_string("intrinsics.txt").expect("the table is readable");
    let mut rows: Vec<Row<'_>> =
        text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(row).collect();
    rows.sort();
    let mut prototypes: Vec<&str> = rows.iter().map(|row| row.prototype).collect();
    prototypes.sort();
    prototypes.dedup();

    let mut constants = String::new();
    let mut table = String::new();
    let mut opcodes = String::new();
    for (index, Row { name, effect, lanes, family, opcode, prototype }) in rows.iter().enumerate() {
        let constant = name.to_uppercase().replace('.', "_");
        let prototype = prototypes.partition_point(|other| other < prototype);
        writeln!(constants, "pub const {constant}: Self = Self({index});").unwrap();
        writeln!(
            table,
            "Row {{ name: {name:?}, effect: Effect::{effect}, lanes: Lanes::{lanes}, \
             family: Family::{family}, prototype: {prototype} }},"
        )
        .unwrap();
        match *opcode {
            "-" => writeln!(opcodes, "None,").unwrap(),
            _ => writeln!(opcodes, "Some($op::{}),", opcode.to_uppercase()).unwrap(),
        }
    }

    let row_count = rows.len();
    let prototype_count = prototypes.len();
    let prototypes: String = prototypes.iter().map(|text| prototype(text)).collect();
    let code = format!(
        "impl Intrinsic {{\n{constants}}}
        static ROWS: [Row; {row_count}] = {{
            use crate::{{AtomicOp::*, BufferAccess::*, BufferAddressing::*}};
            [\n{table}]
        }};
        static PROTOTYPES: [Prototype; {prototype_count}] = [\n{prototypes}];
        /// The opcode column, as an array with an `Option` for each intrinsic. This crate knows no machine
        /// instructions, so the caller names the module that has a constant for each.
        #[macro_export]
        macro_rules! intrinsic_opcodes {{ ($op:ident) => {{ [\n{opcodes}] }} }}"
    );
    let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(format!("{folder}/intrinsics.rs"), code).expect("OUT_DIR is writable");
}
