//! Prints a document as the YAML that goes between `.amdgpu_metadata` and its end, without `---`.

use std::fmt::{Display, Formatter, Result, Write};

use crate::Document;

/// Short keys are padded so that their values line up, as in LLVM's listings.
const KEY_WIDTH: usize = 16;

impl Display for Document {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        block(self, 0, f)
    }
}

fn is_block(document: &Document) -> bool {
    match document {
        Document::Array(items) => !items.is_empty(),
        Document::Map(entries) => !entries.is_empty(),
        _ => false,
    }
}

/// Writes whole lines, of which the first is already indented.
fn block(document: &Document, indent: usize, f: &mut Formatter) -> Result {
    let margin = |index: usize| if index == 0 { 0 } else { indent };
    match document {
        Document::Array(items) if is_block(document) => {
            items.iter().enumerate().try_for_each(|(index, item)| {
                write!(f, "{:1$}- ", "", margin(index))?;
                block(item, indent + 2, f)
            })
        }
        Document::Map(entries) if is_block(document) => {
            entries.iter().enumerate().try_for_each(|(index, (key, value))| {
                let key = scalar(key);
                write!(f, "{:1$}{key}:", "", margin(index))?;
                if is_block(value) {
                    write!(f, "\n{:1$}", "", indent + 2)?;
                } else {
                    write!(f, "{:1$}", "", KEY_WIDTH.saturating_sub(key.len()).max(1))?;
                }
                block(value, indent + 2, f)
            })
        }
        _ => writeln!(f, "{}", scalar(document)),
    }
}

fn scalar(document: &Document) -> String {
    match document {
        Document::Nil => "~".into(),
        Document::Bool(value) => value.to_string(),
        Document::Int(value) => value.to_string(),
        Document::Float(value) => format!("{value:?}"),
        Document::String(text) => string(text),
        Document::Array(_) => "[]".into(),
        Document::Map(_) => "{}".into(),
    }
}

fn string(text: &str) -> String {
    const RESERVED: [&str; 14] = [
        "y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity", ".inf", ".nan",
    ];
    // `llvm-mc` looks for a number or a truth value even within quotes, unless a tag forbids it.
    let is_ambiguous = RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text))
        || !text.trim_start_matches('.').starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if !is_ambiguous && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)) {
        return text.into();
    }
    let mut quoted = String::from(if is_ambiguous { "!str \"" } else { "\"" });
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            // The assembler would take a semicolon for the start of a comment.
            _ if c.is_control() || c == ';' => _ = write!(quoted, "\\x{:02x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
