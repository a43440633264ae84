//! Turns `amdgcn.txt` and `generic.txt` into sorted tables.

use std::collections::HashMap;

fn read(path: &str) -> Vec<String> {
    println!("cargo::rerun-if-changed={path}");
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"));
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}

fn write(name: &str, code: &str) {
    let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(format!("{folder}/{name}"), code).expect("OUT_DIR is writable");
}

fn split(row: &str) -> (&str, &str) {
    row.split_once(' ').expect("a row has a name and more")
}

/// One string and the start of each row in it, so that loading the program relocates nothing.
fn table<'a>(name: &str, rows: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    let mut starts = vec![0];
    for row in rows {
        text += row;
        starts.push(text.len());
    }
    format!("static {name}: Table = Table {{ text: {text:?}, starts: &{starts:?} }};\n")
}

/// The rows that the lines of `generic.txt` stand for.
fn expand(lines: &[String]) -> Vec<String> {
    let mut sets = HashMap::new();
    let mut pending = Vec::new();
    for line in lines {
        if let Some((name, members)) = line.strip_prefix("set ").map(split) {
            sets.insert(name, members);
        } else {
            pending.push(line.clone());
        }
    }
    let mut rows = Vec::new();
    while let Some(line) = pending.pop() {
        let (name, builtin) = split(&line);
        let Some(set) = name.split(['{', '}']).nth(1) else {
            rows.push(line);
            continue;
        };
        let hole = format!("{{{set}}}");
        for member in sets[set].split(' ') {
            let (word, value) = member.split_once('=').expect("a member has a word and a value");
            pending.push(format!("{} {}", name.replace(&hole, word), builtin.replace(&hole, value)));
        }
    }
    rows
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort_by(|a, b| split(a).0.cmp(split(b).0));
    if let Some(pair) = rows.windows(2).find(|pair| split(&pair[0]).0 == split(&pair[1]).0) {
        panic!("`{}` is defined twice", split(&pair[0]).0);
    }
    rows
}

fn main() {
    let amdgcn = sorted(read("amdgcn.txt"));
    write("amdgcn.rs", &table("ROWS", amdgcn.iter().map(String::as_str)));

    let generic = sorted(expand(&read("generic.txt")));
    let names = table("NAMES", generic.iter().map(|row| split(row).0));
    let builtins: String = generic.iter().map(|row| format!("Builtin::{},\n", split(row).1)).collect();
    write("generic.rs", &format!("{names}static BUILTINS: [Builtin; {}] = [{builtins}];\n", generic.len()));
}
