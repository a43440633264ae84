//! The options of hipcc and hiprtc, which are clang's.

use crate::{Error, ErrorKind, Settings, Target};

/// They concern the host, the linker, the look of messages or a limit of clang's own, and so cannot change what
/// device code means.
const WITHOUT_EFFECT: &str = "-fPIC -fpic -fPIE -fpie -fno-PIC -fno-pie -pthread -pipe -m64 -shared -pedantic \
    -fexceptions -fno-exceptions -frtti -fno-rtti -fstrict-aliasing -fno-strict-aliasing -fmath-errno -fno-math-errno \
    -ftrapping-math -fno-trapping-math -fomit-frame-pointer -fno-omit-frame-pointer -ffunction-sections \
    -fdata-sections -fcolor-diagnostics -fno-color-diagnostics -funroll-loops -fopenmp -fno-gpu-sanitize \
    -fsigned-char -foffload-uniform-block -fhip-new-launch-api -fgpu-defer-diag -fgpu-default-stream=legacy \
    -fgpu-default-stream=per-thread -fhip-fp32-correctly-rounded-divide-sqrt -nogpuinc -nogpulib -nocudainc -nocudalib \
    -nostdinc -nostdinc++ -nohipwrapperinc --hip-link --offload-compress --no-offload-compress --offload-new-driver \
    --no-offload-new-driver -Qunused-arguments -mf16c -mfma";
/// The starts of more such options.
const WITHOUT_EFFECT_STARTS: &str = "-fvisibility -fdiagnostics- -fmessage-length= -ferror-limit= -fstack-protector \
    -fno-stack-protector -fcf-protection -ftemplate-depth -ftemplate-backtrace-limit -fconstexpr- -fbracket-depth \
    -fmacro-backtrace-limit -fdebug-prefix-map= -parallel-jobs= --offload-jobs= -march= -mtune= -mavx -msse -stdlib= \
    -fuse-cuid= -cuid= --rocm-path= --rocm-device-lib-path= --hip-path= --hip-device-lib --hip-version= \
    --gcc-toolchain= --gcc-install-dir= --gpu-max-threads-per-block= -Wl, -L -l";
/// They allow or steer an optimisation of LLVM's, so code is right without them.
const NOT_HONOURED_STARTS: &str = "-fno-hip-fp32-correctly-rounded-divide-sqrt -fgpu-approx-transcendentals \
    -fapprox-func -fassociative-math -freciprocal-math -fno-honor- -fno-unroll-loops -fno-slp-vectorize \
    -fno-vectorize -fno-inline -fgpu-inline-threshold= -flto -Rpass -save-temps --save-temps";

/// A command line of hipcc or hiprtc, as far as it says how to compile.
///
/// ```
/// let mut options = wavesmith::HipOptions::new();
/// let mut arguments = ["--offload-arch=gfx1100", "-D", "N=4", "-mwavefrontsize64"].into_iter();
/// while let Some(argument) = arguments.next() {
///     assert!(options.take(argument, &mut arguments)?);
/// }
/// assert_eq!(options.targets()?[0].wave_size(), 64);
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct HipOptions {
    settings: Settings,
    /// They are searched after those of `-I`, wherever they stand.
    system_directories: Vec<String>,
    processors: Vec<String>,
    is_relocatable: bool,
    warnings: Vec<String>,
}

fn starts_with_any(option: &str, starts: &str) -> bool {
    starts.split_ascii_whitespace().any(|start| option.starts_with(start))
}

impl HipOptions {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes one argument, and its value from `rest` if it has one there. False if it is no option of the compiler:
    /// a file, say, or `-o`.
    pub fn take(&mut self, argument: &str, rest: &mut dyn Iterator<Item = &str>) -> Result<bool, Error> {
        let mut value =
            || rest.next().ok_or_else(|| Error::new(ErrorKind::Usage, format!("{argument} needs a value")));
        match argument.split_once('=') {
            Some((
                "--offload-arch" | "--amdgpu-target" | "--gpu-architecture" | "--cuda-gpu-arch" | "-mcpu",
                list,
            )) => {
                self.add_processors(list);
                return Ok(true);
            }
            Some(("--include-path", directory)) => return self.set(&format!("-I{directory}")),
            _ => {}
        }
        match argument {
            "-D" | "-U" | "-I" => return self.set(&format!("{argument}{}", value()?)),
            "-iquote" => return self.set(&format!("-I{}", value()?)),
            "-include" | "--include" | "-imacros" => return self.set(&format!("--include={}", value()?)),
            "-std" | "--std" => return self.set(&format!("-std={}", value()?)),
            "-isystem" | "-idirafter" => self.system_directories.push(value()?.into()),
            "--offload-arch" => self.add_processors(value()?),
            "-mcumode" => return self.set("--mattr=+cumode"),
            "-mno-cumode" => return self.set("--mattr=-cumode"),
            "-mwavefrontsize64" => return self.set("--mattr=+wavefrontsize64"),
            "-mno-wavefrontsize64" => {}
            "-fgpu-rdc" | "-fno-gpu-rdc" => self.is_relocatable = argument == "-fgpu-rdc",
            "-Xarch_device" => return self.take(value()?, &mut std::iter::empty()),
            "-Xarch_host" | "-Xlinker" | "-Xcompiler" => _ = value()?,
            "-mllvm" | "-Xclang" => {
                self.warnings.push(format!("{argument} {} is not honoured: it is for LLVM", value()?));
            }
            _ if argument.starts_with("-isystem") => {
                self.system_directories.push(argument["-isystem".len()..].into())
            }
            _ if WITHOUT_EFFECT.split_ascii_whitespace().any(|known| known == argument) => {}
            _ if starts_with_any(argument, WITHOUT_EFFECT_STARTS) => {}
            _ if starts_with_any(argument, NOT_HONOURED_STARTS) => {
                self.warnings.push(format!("{argument} is not honoured: it steers LLVM's optimiser"));
            }
            _ if starts_with_any(argument, "-D -U -I -O --include= --link= --mattr=") => {
                return self.set(argument);
            }
            _ if crate::settings::is_clang_flag(argument) => return self.set(argument),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn set(&mut self, option: &str) -> Result<bool, Error> {
        self.settings.set(option).map(|()| true)
    }

    fn add_processors(&mut self, list: &str) {
        for processor in list.split(',') {
            if !self.processors.iter().any(|known| known == processor) {
                self.processors.push(processor.into());
            }
        }
    }

    /// Whether `--offload-arch` was given.
    pub fn names_processor(&self) -> bool {
        !self.processors.is_empty()
    }

    /// The targets of `--offload-arch`. For `native`, or with none, they are [`Target::installed`].
    pub fn targets(&self) -> Result<Vec<Target>, Error> {
        let mut processors = self.processors.clone();
        processors.retain(|processor| processor != "native");
        if processors.len() < self.processors.len().max(1) {
            let installed = Target::installed();
            if installed.is_empty() {
                return Err(Error::new(ErrorKind::Target, "found no AMD GPU; name one with --offload-arch"));
            }
            processors.extend(installed.into_iter().filter(|new| !self.processors.contains(new)));
        }
        processors.iter().map(|processor| self.settings.target(processor)).collect()
    }

    /// The options for compiling, which do not say what to emit.
    pub fn options(&self) -> Result<crate::Options, Error> {
        Ok(self.system_directories.iter().fold(self.settings.options()?, crate::Options::include_directory))
    }

    /// Whether `-fgpu-rdc` asks for code that is linked later.
    pub fn is_relocatable(&self) -> bool {
        self.is_relocatable
    }

    /// A message for each option that was accepted and is not obeyed.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
