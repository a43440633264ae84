//! Preprocesses the built-in headers, and writes their index.

#[expect(dead_code, reason = "the fields are only printed here")]
#[path = "../src/index/layout.rs"]
mod layout;
mod split;
mod tables;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use wavesmith_cxx_lex::{BuiltIns, Dialect, Flags, Input, Report, preprocess};
use wavesmith_support::{Diagnostic, Loc, Sources};

use layout::Section;
use tables::Tables;

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The files below `root`, by their names from there, in order.
fn files(root: &str) -> BTreeMap<String, PathBuf> {
    let mut files = BTreeMap::new();
    let mut folders = vec![PathBuf::from(root)];
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).expect("the folder can be read") {
            let path = entry.expect("the folder can be read").path();
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(path.to_string_lossy()[root.len() + 1..].replace('\\', "/"), path);
            }
        }
    }
    files
}

/// The macros that `include/` starts with.
#[derive(Default)]
struct Predefined(BTreeMap<Vec<u8>, String>);

impl BuiltIns for Predefined {
    fn predefined(&self, name: &[u8]) -> Option<Cow<'static, str>> {
        self.0.get(name).map(|text| text.clone().into())
    }

    fn header(&self, _name: &str) -> Option<&'static str> {
        None
    }

    fn has_builtin(&self, _name: &str) -> bool {
        false
    }

    fn has_attribute(&self, _name: &str) -> bool {
        false
    }
}

fn index_macros(tables: &mut Tables) -> Predefined {
    let mut predefined = Predefined::default();
    let files = files("macros");
    for (name, path) in &files {
        let text = read(path);
        let lines = || text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
        if name == "empty.txt" {
            let empty = tables.add_text("");
            for header in
                lines().flat_map(str::split_whitespace).filter(|header| !files.contains_key(*header))
            {
                tables.add_key(Section::Headers, "", header, empty);
            }
        } else if let Some(file) = name.strip_prefix("predefined/") {
            for line in lines() {
                let line =
                    line.strip_prefix("#define ").unwrap_or_else(|| panic!("{name}: `{line}` is no #define"));
                let (macro_name, rest) = line.split_at(line.find([' ', '(']).unwrap_or(line.len()));
                let number = tables.add_text(&format!("{file}:{rest}"));
                tables.add_key(Section::Predefined, "", macro_name, number);
                if matches!(file, "common.h" | "hip.h") {
                    predefined.0.insert(macro_name.into(), rest.into());
                }
            }
        } else {
            let number = tables.add_text(&text);
            tables.add_key(Section::Headers, "", name, number);
        }
    }
    predefined
}

fn fail(error: &Diagnostic, sources: &Sources) -> ! {
    let place = sources.find(error.loc).map_or_else(String::new, |(file, offset)| {
        format!("{}:{}: ", file.name, file.bytes[..offset].split(|&byte| byte == b'\n').count())
    });
    panic!("{place}{error}")
}

fn index_declarations(root: &str, section: Section, predefined: &Predefined, tables: &mut Tables) {
    let mut sources = Sources::default();
    sources.add(root.into(), read(root.as_ref()).into_bytes().into(), Loc::NONE).expect("a header is small");
    let mut flags = Flags::default();
    flags.dialect = Dialect::Hip;
    flags.cxx_year = Some(2020);
    let input = Input {
        flags: &flags,
        built_ins: predefined,
        macros: &[],
        include_directories: &["include".into()],
        prelude: &[],
        includes: &[],
        headers: &[],
        name_expressions: &[],
    };
    let mut report = Report::default();
    let unit =
        preprocess(&mut sources, &input, &mut report).unwrap_or_else(|| fail(&report.errors[0], &sources));
    for declaration in split::declarations(&unit).unwrap_or_else(|error| fail(&error, &sources)) {
        let number = tables.add_text(&declaration.text);
        for name in &declaration.names {
            tables.add_key(section, &declaration.namespace, name, number);
        }
    }
}

fn main() {
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-changed=macros");
    let mut tables = Tables::default();
    let predefined = index_macros(&mut tables);
    index_declarations("include/opencl.h", Section::OpenCl, &predefined, &mut tables);
    index_declarations("include/hip.h", Section::Hip, &predefined, &mut tables);
    index_declarations("include/device.h", Section::Device, &predefined, &mut tables);
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(folder.join("index.rs"), tables.into_code()).expect("OUT_DIR is writable");
}
