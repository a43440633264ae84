//! Turns `intrinsics.txt` into constants and a sorted table.

use std::fmt::Write;

fn main() {
    println!("cargo::rerun-if-changed=intrinsics.txt");
    let text = std::fs::read_to_string("intrinsics.txt").expect("the table is readable");
    let mut rows: Vec<Vec<&str>> = text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.split_whitespace().collect())
        .collect();
    rows.sort();
    let (mut constants, mut table) = (String::new(), String::new());
    for (index, row) in rows.iter().enumerate() {
        let [name, effect, lanes] = row[..] else { panic!("{row:?} does not have three columns") };
        writeln!(constants, "pub const {}: Self = Self({index});", name.to_uppercase().replace('.', "_"))
            .unwrap();
        writeln!(table, "({name:?}, Effect::{effect}, Lanes::{lanes}),").unwrap();
    }
    let code = format!(
        "impl Intrinsic {{\n{constants}}}\nstatic ROWS: [(&str, Effect, Lanes); {}] = [\n{table}];\n",
        rows.len()
    );
    let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(format!("{folder}/intrinsics.rs"), code).expect("OUT_DIR is writable");
}
