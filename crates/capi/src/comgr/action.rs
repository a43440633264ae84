//! What comgr's actions become.
//!
//! There is no bitcode between source and machine code here. The "bitcode" that compiling gives is already
//! a relocatable object, and code generation passes that on.

use wavesmith::{CodeObject, Error, Language, Source};

use crate::Request;
use crate::api::with_warnings;
use crate::request::{instruments, usage};

const SOURCE: u32 = 1;
pub const LOG: u32 = 5;
const BITCODE: u32 = 6;
const RELOCATABLE: u32 = 7;
const EXECUTABLE: u32 = 8;

const OPENCL_1_2: u32 = 1;
const OPENCL_2_0: u32 = 2;
const HIP: u32 = 4;

const COMPILE_SOURCE_TO_BC: u32 = 2;
const CODEGEN_BC_TO_RELOCATABLE: u32 = 6;
const LINK_RELOCATABLE_TO_EXECUTABLE: u32 = 9;
const ASSEMBLE_SOURCE_TO_RELOCATABLE: u32 = 10;
const COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC: u32 = 15;

/// tinygrad fills in the dispatch packet and no hidden arguments, so the size must come from there.
const LOCAL_SIZE: &str = r#"
extern "C" inline __attribute__((device)) unsigned long __ockl_get_local_size(unsigned axis) {
  return ((const __attribute__((address_space(4))) unsigned short *)__builtin_amdgcn_dispatch_ptr())[2 + axis];
}"#;

#[derive(Clone, Default)]
pub struct Data {
    pub kind: u32,
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Info {
    pub language: u32,
    pub isa_name: String,
    pub options: Vec<String>,
    pub logs: bool,
}

impl Info {
    /// clang's options as ours. Those that describe the host, or say when LLVM's passes run, change nothing.
    fn own_options(&self) -> Result<Vec<&str>, Error> {
        let mut own = vec!["--emit=obj"];
        let mut rest = self.options.iter().map(String::as_str);
        while let Some(option) = rest.next() {
            match option {
                "-mcumode" => own.push("--mattr=+cumode"),
                "-mwavefrontsize64" => own.push("--mattr=+wavefrontsize64"),
                "-Xclang" | "-mllvm" => match rest.next().unwrap_or_default() {
                    "-aux-triple" => _ = rest.nth(1),
                    "-disable-llvm-passes" | "-amdgpu-internalize-symbols" => {}
                    inner => return Err(usage(format!("unknown option '{option} {inner}'"))),
                },
                "" | "-nogpuinc" => {}
                _ if option.starts_with("--hip-version=") => {}
                _ if option.strip_prefix("--offload-arch=").is_some_and(|id| self.isa_name.ends_with(id)) => {
                }
                _ => own.push(option),
            }
        }
        Ok(own)
    }

    /// Warnings of the options that would change code which has been generated already.
    fn too_late(&self) -> Result<String, Error> {
        let is_harmless = |option: &&str| matches!(*option, "--emit=obj" | "-O1" | "-O2" | "-O3");
        let options = self.own_options()?.into_iter().filter(|option| !is_harmless(option));
        let warning =
            |option| format!("warning: {option} is not honoured here; give it when the source is compiled\n");
        Ok(options.map(warning).collect())
    }

    fn build(&self, action: u32, input: &Data) -> Result<(Vec<u8>, String), Error> {
        let mut options = self.own_options()?;
        let target = self.isa_name.strip_prefix("amdgcn-amd-amdhsa--");
        let target = Some(target.ok_or_else(|| usage(format!("unknown ISA name '{}'", self.isa_name)))?);
        let name = &input.name;
        let mut text = input.bytes.clone();
        let language = match (action, self.language) {
            (CODEGEN_BC_TO_RELOCATABLE, _) if text.starts_with(b"\x7fELF") => {
                return Ok((text, self.too_late()?));
            }
            (CODEGEN_BC_TO_RELOCATABLE | ASSEMBLE_SOURCE_TO_RELOCATABLE, _) => Language::Llvm,
            (_, OPENCL_1_2 | OPENCL_2_0) => {
                options.extend((self.language == OPENCL_2_0).then_some("-cl-std=CL2.0"));
                Language::OpenCl
            }
            (_, HIP) => {
                let calls_for_size = String::from_utf8_lossy(&text).contains("size_t __ockl_get_local_size(");
                if calls_for_size {
                    text.extend(LOCAL_SIZE.bytes());
                }
                Language::Hip
            }
            (_, other) => return Err(usage(format!("language {other} is not supported"))),
        };
        if language != Language::Llvm && instruments() {
            options.extend(["--instrument", "-g"]);
        }
        let request =
            Request { source: Source::new(name, &text).language(language), target, options: &options };
        if action == ASSEMBLE_SOURCE_TO_RELOCATABLE { request.assemble() } else { request.compile() }
            .map(with_warnings)
    }

    /// Gives the outputs, and adds any warnings to `log`.
    pub fn perform(&self, action: u32, inputs: &[Data], log: &mut String) -> Result<Vec<Data>, Error> {
        let (takes, gives) = match action {
            COMPILE_SOURCE_TO_BC | COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC => (SOURCE, BITCODE),
            CODEGEN_BC_TO_RELOCATABLE => (BITCODE, RELOCATABLE),
            ASSEMBLE_SOURCE_TO_RELOCATABLE => (SOURCE, RELOCATABLE),
            LINK_RELOCATABLE_TO_EXECUTABLE => (RELOCATABLE, EXECUTABLE),
            _ => return Err(usage(format!("wavesmith does not have comgr's action {action}"))),
        };
        let inputs = inputs.iter().filter(|input| input.kind == takes);
        if action == LINK_RELOCATABLE_TO_EXECUTABLE {
            let objects =
                inputs.map(|input| CodeObject::read(&input.bytes)).collect::<Result<Vec<_>, _>>()?;
            let (bytes, warnings) = with_warnings(CodeObject::link_with_warnings(&objects)?);
            *log += &warnings;
            for option in self.options.iter().filter(|option| !option.is_empty()) {
                *log += &format!("warning: {option} is not honoured: the linker takes no options\n");
            }
            return Ok(vec![Data { kind: gives, name: "a.so".into(), bytes }]);
        }
        let output = |input: &Data| {
            let (bytes, warnings) = self.build(action, input)?;
            *log += &warnings;
            Ok(Data { kind: gives, name: input.name.clone(), bytes })
        };
        inputs.map(output).collect()
    }
}
