//! `hiprtcProgram`.

use std::ffi::{CStr, CString};

use wavesmith::{Emit, Error, ErrorKind, Language, Source};

use super::device;
use super::status::Status;
use crate::foreign::terminated;
use crate::request::{instruments, with_compiler};

pub struct Program {
    name: String,
    source: Vec<u8>,
    headers: Vec<(String, Vec<u8>)>,
    name_expressions: Vec<String>,
    /// Empty, or a text that ends with a zero.
    log: Vec<u8>,
    compiled: Option<Compiled>,
}

struct Compiled {
    code: Vec<u8>,
    is_relocatable: bool,
    lowered_names: Vec<CString>,
}

impl Program {
    pub fn new(name: Option<&str>, source: Vec<u8>) -> Self {
        Self {
            name: name.filter(|name| !name.is_empty()).unwrap_or("default_program").into(),
            source,
            headers: Vec::new(),
            name_expressions: Vec::new(),
            log: Vec::new(),
            compiled: None,
        }
    }

    pub fn add_header(&mut self, name: &str, text: Vec<u8>) {
        self.headers.push((name.into(), text));
    }

    pub fn add_name_expression(&mut self, expression: &str) -> Result<(), Status> {
        if self.compiled.is_some() {
            return Err(Status::NameExpressionAfterCompilation);
        }
        if expression.trim().is_empty() {
            return Err(Status::NameExpressionNotValid);
        }
        self.name_expressions.push(expression.into());
        Ok(())
    }

    pub fn compile(&mut self, arguments: &[&str]) -> Result<(), Status> {
        let mut log = String::new();
        let result = self.build(arguments, &mut log).inspect_err(|error| log += &format!("{error}\n"));
        self.log = if log.is_empty() { Vec::new() } else { terminated(&log) };
        self.compiled = None;
        self.compiled = Some(result.map_err(|error| match error.kind() {
            ErrorKind::Usage | ErrorKind::Target => Status::InvalidOption,
            ErrorKind::Internal => Status::InternalError,
            _ => Status::Compilation,
        })?);
        Ok(())
    }

    fn build(&self, arguments: &[&str], log: &mut String) -> Result<Compiled, Error> {
        let mut hip = device::parse(&[&["-D__HIPCC_RTC__"], arguments].concat())?;
        log.extend(hip.warnings().iter().map(|warning| format!("warning: {warning}\n")));
        let target = device::target(&mut hip)?;
        let is_relocatable = hip.is_relocatable();
        let mut options = hip.options()?.emit(if is_relocatable { Emit::Object } else { Emit::CodeObject });
        if instruments() {
            options = options.instrument().flag("-g");
        }
        for (name, text) in &self.headers {
            options = options.header(name, text.clone());
        }
        for expression in &self.name_expressions {
            options = options.name_expression(expression);
        }
        let source = Source::new(&self.name, &self.source).language(Language::Hip);
        let output = with_compiler(|compiler| compiler.compile(&source, &target, &options))?;
        log.extend(output.warnings().iter().map(|warning| format!("{warning}\n")));
        let names = output.lowered_names().iter().map(|name| CString::new(name.as_str()).unwrap_or_default());
        Ok(Compiled { lowered_names: names.collect(), code: output.into_bytes(), is_relocatable })
    }

    pub fn log(&self) -> &[u8] {
        &self.log
    }

    /// Spaces make no difference, as in ROCm's.
    pub fn lowered_name(&self, expression: &str) -> Result<&CStr, Status> {
        let compiled = self.compiled.as_ref().ok_or(Status::LoweredNameBeforeCompilation)?;
        let bare = |text: &str| text.replace(char::is_whitespace, "");
        let known = &self.name_expressions;
        let index = known.iter().position(|known| known == expression);
        let index = index.or_else(|| known.iter().position(|known| bare(known) == bare(expression)));
        Ok(&compiled.lowered_names[index.ok_or(Status::NameExpressionNotValid)?])
    }

    /// The code object. With `-fgpu-rdc` there is none yet, so it is empty.
    pub fn code(&self) -> Result<&[u8], Status> {
        let compiled = self.compiled.as_ref().ok_or(Status::InvalidProgram)?;
        Ok(if compiled.is_relocatable { &[] } else { &compiled.code })
    }

    /// What stands for bitcode: a relocatable object, which the linker takes as such.
    pub fn relocatable_code(&self) -> Result<&[u8], Status> {
        let compiled = self.compiled.as_ref().filter(|compiled| compiled.is_relocatable);
        Ok(&compiled.ok_or(Status::InvalidProgram)?.code)
    }
}
