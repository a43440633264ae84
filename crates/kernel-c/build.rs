//! Turns `builtins.txt` and the files in `library/` into sorted tables.

use std::fmt::Write;

fn read(path: &str) -> String {
    println!("cargo::rerun-if-changed={path}");
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn write(name: &str, code: &str) {
    let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(format!("{folder}/{name}"), code).expect("OUT_DIR is writable");
}

/// One string and the start of each row in it, so that loading the program relocates nothing.
fn table(name: &str, mut rows: Vec<String>) -> String {
    rows.sort_by_key(|row| row.split(' ').next().map(str::to_owned));
    let (mut text, mut starts) = (String::new(), vec![0]);
    for row in rows {
        text += &row;
        starts.push(text.len());
    }
    format!(
        "static {name}: crate::table::Table = crate::table::Table {{ text: {text:?}, starts: &{starts:?} }};\n"
    )
}

/// An entry starts with `//: NAMES : KIND`, and becomes a row `NAME KIND TEXT` for each name.
fn library(path: &str) -> Vec<String> {
    let mut rows = Vec::new();
    for entry in read(path).split("\n//: ").skip(1) {
        let (heading, text) = entry.split_once('\n').expect("an entry has a text");
        let (names, kind) = heading.split_once(" : ").expect("an entry has a kind");
        let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.starts_with("//")).collect();
        rows.extend(names.split(' ').map(|name| format!("{name} {kind} {}", lines.join(" "))));
    }
    rows
}

fn main() {
    let builtins = read("builtins.txt");
    let rows = builtins.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    write("builtins.rs", &table("BUILTINS", rows.map(str::to_owned).collect()));
    let mut code = String::new();
    for (name, file) in
        [("DEVICE", "device.cl"), ("MATH", "math.cl"), ("OPENCL", "opencl.cl"), ("HIP", "runtime.hip")]
    {
        write!(code, "{}", table(name, library(&format!("library/{file}")))).unwrap();
    }
    write("library.rs", &code);
}
