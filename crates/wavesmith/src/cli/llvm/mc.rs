//! `wavesmith llvm-mc`.

use std::fmt::Write;
use std::path::Path;

use wavesmith::{Assembler, Emit, Error, ErrorKind, Target};

use super::flags::{Arguments, Tool, usage};
use crate::cli::asm;
use crate::cli::status::Reported;

const MC: Tool = Tool {
    name: "llvm-mc",
    help: "\
Assemble or disassemble, with the flags of llvm-mc

Usage: wavesmith llvm-mc [FLAGS] [FILE]

With no FILE, or with -, it reads standard input.

Flags:
  -triple=TRIPLE, -arch=amdgcn   The runtime
  -mcpu=CPU                      A processor or target id
  -mattr=+A,-B                   Features to switch
  -filetype=asm|obj|null         The kind of output [default: asm]
  -o FILE                        A file [default: standard output]
  -assemble                      Read assembly, as by default
  -disassemble                   Read bytes, written as 0x00,0x00,0x81,0xbf
  -show-encoding                 Print only the instructions, each with its bytes
  -I DIR                         Search this directory for included files
  -defsym=NAME=INTEGER           Set a symbol before the first line

Any other flag is an error.
",
    with_values: &["I", "defsym"],
    prefixes: "I",
};

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let Some(invocation) = MC.parse(arguments)? else { return Ok(()) };
    let target = invocation.target(None, None)?;
    let mut assembler = Assembler::new(&target);
    let mut disassembles = false;
    let mut shows_bytes = false;
    for (name, value) in &invocation.others {
        match (&**name, value.as_deref()) {
            ("assemble" | "disassemble", None) => disassembles = name == "disassemble",
            ("show-encoding", None) => shows_bytes = true,
            ("I", Some(directory)) => assembler = assembler.include_directory(directory),
            ("defsym", Some(text)) => {
                let (name, value) =
                    asm::definition(text).map_err(|problem| usage(format!("-defsym: {problem}")))?;
                assembler = assembler.define(&name, value);
            }
            (_, value) => return Err(MC.unsupported(name, value).into()),
        }
    }
    let source = invocation.read()?;
    let default = Path::new("-");
    match invocation.emit {
        Some(Emit::Object) if disassembles => Err(usage("-disassemble gives only text").into()),
        _ if disassembles => {
            let text = disassembly(&String::from_utf8_lossy(&source.bytes), &target, shows_bytes);
            let text =
                text.map_err(|problem| Error::new(ErrorKind::Input, format!("{}:{problem}", source.name)))?;
            invocation.write(default, text.as_bytes())
        }
        Some(Emit::Assembly) if shows_bytes => {
            let encodings = assembler.encodings(&source);
            // As with llvm-mc, the good lines are printed in spite of the others, but make no file.
            if encodings.error().is_none() || invocation.output.as_ref().is_none_or(|path| path == default) {
                let text: String =
                    encodings.to_string().split_inclusive('\n').flat_map(|line| ["\t", line]).collect();
                invocation.write(default, text.as_bytes())?;
            }
            asm::report_lines(&encodings)
        }
        emit => invocation.finish(default, &assembler.assemble(&source, emit.unwrap_or(Emit::Object))?),
    }
}

/// The bytes are one stream, whatever the lines. A problem starts with its line's number.
fn disassembly(text: &str, target: &Target, shows_bytes: bool) -> Result<String, String> {
    let mut code = Vec::new();
    let mut lines = Vec::new();
    for (line, text) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        let words = text.split('#').take(1).flat_map(|text| text.split([' ', '\t', ',', '[', ']']));
        for word in words.filter(|word| !word.is_empty()) {
            let byte = word
                .strip_prefix("0x")
                .or(word.strip_prefix("0X"))
                .map_or_else(|| word.parse(), |digits| u8::from_str_radix(digits, 16));
            code.push(byte.map_err(|_| format!("{line}: '{word}' is not a byte"))?);
            lines.push(line);
        }
    }
    let mut out = String::new();
    let mut at = 0;
    while at < code.len() {
        out.push('\t');
        let len = target.disassemble(&code[at..], &mut out);
        let len = len.ok_or_else(|| format!("{}: invalid instruction encoding", lines[at]))?;
        if shows_bytes {
            let bytes: Vec<_> = code[at..at + len].iter().map(|byte| format!("{byte:#04x}")).collect();
            _ = write!(out, " ; encoding: [{}]", bytes.join(","));
        }
        out.push('\n');
        at += len;
    }
    Ok(out)
}
