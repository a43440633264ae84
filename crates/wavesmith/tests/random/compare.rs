//! Compiles and runs one generated kernel, and compares it with the interpreter. `fuzz/` uses it too.

#[path = "../../../opt/tests/random/generate.rs"]
mod generate;
#[path = "../../../opt/tests/random/interpret.rs"]
mod interpret;

use generate::Random;
use interpret::BUFFER_BYTES;
use wavesmith::{Compiler, Launch, Options, Source, Target};
use wavesmith_llvm_reader::Reader;
use wavesmith_support::Loc;

const TARGETS: [(&str, &str); 12] = [
    ("gfx700", ""),
    ("gfx803", ""),
    ("gfx900", ""),
    ("gfx1010", ""),
    ("gfx1100", ""),
    ("gfx942", ""),
    ("gfx1201", ""),
    ("gfx90a", "+xnack"),
    ("gfx1030", ""),
    ("gfx1100", "+wavefrontsize64"),
    ("gfx1201", "+wavefrontsize64"),
    ("gfx1250", ""),
];

/// Gives each work-item a buffer of its own, so that their branches diverge.
fn with_own_buffers(kernel: &str) -> String {
    let own = format!("%buffer = getelementptr [{BUFFER_BYTES} x i8], ptr %all, i32 %id\n%middle =");
    kernel.replacen("%buffer", "%all", 1).replacen("%middle =", &own, 1)
}

/// What went wrong, if anything did, on one line and followed by the kernel.
pub fn fault(compiler: &mut Compiler, seed: u64, script: &[u8]) -> Option<String> {
    let text = generate::kernel(seed, script);
    let in_first_group = text.replacen("call i32 @llvm.amdgcn.workgroup.id.x()", "add i32 0, 0", 1);
    let module = Reader::default().read(in_first_group.as_bytes(), Loc(0)).unwrap();
    let body = &module.functions.iter().find(|function| function.is_defined()).unwrap().body;
    // With one buffer for all, the loaded values are uniform and the scalar unit does the work.
    let (lanes, mut text) = if seed % 4 == 3 { (1, text) } else { (16, with_own_buffers(&text)) };
    if seed.is_multiple_of(5) {
        text = text.replacen(
            "\"amdgpu-flat",
            "\"amdgpu-num-vgpr\"=\"24\" \"amdgpu-num-sgpr\"=\"48\" \"amdgpu-flat",
            1,
        );
    }
    let mut random = Random(seed);
    let byte = |_| [random.next() as u8, random.next() as u8, 0, 0xff, 0x80][random.below(5) as usize];
    let mut buffers: Vec<u8> = (0..lanes * BUFFER_BYTES).map(byte).collect();
    let expected: Vec<u8> = buffers
        .chunks(BUFFER_BYTES)
        .zip(0..)
        .flat_map(|(own, lane)| interpret::run(body, own, lane))
        .collect();

    let (cpu, features) = TARGETS[seed as usize % TARGETS.len()];
    let target = Target::with_features(cpu, features).unwrap();
    let outcome = compiler
        .compile(&Source::new("random.ll", &text), &target, &Options::new().verify(true))
        .and_then(|output| {
            Launch::new().strict(true).block([lanes as u32, 1, 1]).buffer(&mut buffers).run(output.bytes())
        });
    let difference =
        buffers.iter().zip(&expected).position(|(a, b)| a != b).map(|byte| format!("byte {byte} differs"));
    let problem = outcome.err().map(|error| error.to_string()).or(difference)?;
    Some(format!("seed {seed} on {cpu} {features}: {problem}\n{text}"))
}
