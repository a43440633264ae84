//! Turns `intrinsics.txt` into constants, a sorted table and its distinct prototypes.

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

fn main() {
    println!("cargo::rerun-if-changed=intrinsics.txt");
    let text = std::fs::read_to_string("intrinsics.txt").expect("the table is readable");
    let mut rows: Vec<Vec<&str>> = text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.split_whitespace().collect())
        .collect();
    rows.sort();
    let mut constants = String::new();
    let mut table = String::new();
    let mut prototypes: Vec<&str> = rows.iter().filter_map(|row| row.last().copied()).collect();
    prototypes.sort();
    prototypes.dedup();
    for (index, row) in rows.iter().enumerate() {
        let [name, effect, lanes, own] = row[..] else { panic!("{row:?} does not have four columns") };
        let own = prototypes.partition_point(|&other| other < own);
        writeln!(constants, "pub const {}: Self = Self({index});", name.to_uppercase().replace('.', "_"))
            .unwrap();
        writeln!(table, "({name:?}, Effect::{effect}, Lanes::{lanes}, {own}),").unwrap();
    }
    let code = format!(
        "impl Intrinsic {{\n{constants}}}\nstatic ROWS: [(&str, Effect, Lanes, u16); {}] = [\n{table}];\n\
         static PROTOTYPES: [Prototype; {}] = [\n{}];\n",
        rows.len(),
        prototypes.len(),
        prototypes.iter().map(|text| prototype(text)).collect::<String>()
    );
    let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(format!("{folder}/intrinsics.rs"), code).expect("OUT_DIR is writable");
}
