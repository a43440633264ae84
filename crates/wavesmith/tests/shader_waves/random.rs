//! Random pixel shaders, which mix derivatives, stores, kills and demotes with divergent control flow,
//! against a direct evaluation of each quad. `WAVESMITH_SHADERS` sets how many are tried.

use std::fmt::Write;

use wavesmith::ShaderWave;

use super::Chip;
use super::resources::{self, Format};

const LANES: usize = 32;
/// `ds_swizzle`'s pattern that exchanges the lanes of each pair.
const SWAP_PAIRS: u32 = 0x80b1;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as u32 % limit
    }
}

/// Where a number that steers control flow comes from.
#[derive(Clone, Copy)]
enum Source {
    Variable(usize),
    Quad(u32),
    Uniform(u32),
}

enum Statement {
    /// `a = a * 5 + b + c`.
    Mix(usize, usize, u32),
    /// The first gets the second's value in the lane beside.
    Derive(usize, usize),
    Store(usize),
    Demote(Source),
    Kill(Source),
    If(Source, Vec<Statement>, Vec<Statement>),
    Repeat(Source, Vec<Statement>),
}

/// Derivatives are defined only where `whole_quads` run together.
fn generate(random: &mut Random, variables: u32, depth: u32, whole_quads: bool) -> Vec<Statement> {
    let count = if depth == 0 { 8 } else { 1 + random.below(3) };
    let statement = |_| {
        let [a, b] = [(); 2].map(|()| random.below(variables) as usize);
        let source = [Source::Variable(a), Source::Quad(random.below(99)), Source::Uniform(random.below(99))];
        let source = source[random.below(3) as usize];
        let inner = whole_quads && !matches!(source, Source::Variable(_));
        match random.below(if depth < 3 { 16 } else { 11 }) {
            0..=2 if whole_quads => Statement::Derive(a, b),
            3 | 4 => Statement::Store(a),
            5 => Statement::Demote(source),
            6 if inner => Statement::Kill(source),
            11..=13 => {
                let [yes, no] = [(); 2].map(|()| generate(random, variables, depth + 1, inner));
                Statement::If(source, yes, no)
            }
            14 | 15 => Statement::Repeat(source, generate(random, variables, depth + 1, inner)),
            _ => Statement::Mix(a, b, random.below(1000)),
        }
    };
    (0..count).map(statement).collect()
}

#[derive(Default)]
struct Writer {
    text: String,
    names: u32,
}

impl Writer {
    fn value(&mut self, definition: &str) -> String {
        self.names += 1;
        writeln!(self.text, "%t{} = {definition}", self.names).unwrap();
        format!("%t{}", self.names)
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn load(&mut self, variable: usize) -> String {
        self.value(&format!("load i32, ptr addrspace(5) %v{variable}"))
    }

    /// A number from 0 to 7.
    fn source(&mut self, source: Source) -> String {
        let whole = match source {
            Source::Variable(variable) => self.load(variable),
            Source::Quad(salt) => self.value(&format!("add i32 %quad, {salt}")),
            Source::Uniform(salt) => self.value(&format!("add i32 %uniform, {salt}")),
        };
        self.value(&format!("and i32 {whole}, 7"))
    }

    fn test(&mut self, source: Source, comparison: &str, with: u32) -> String {
        let number = self.source(source);
        self.value(&format!("icmp {comparison} i32 {number}, {with}"))
    }

    fn assign(&mut self, variable: usize, definition: &str) {
        let value = self.value(definition);
        self.line(&format!("store i32 {value}, ptr addrspace(5) %v{variable}"));
    }

    fn write(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.names += 1;
            let label = self.names;
            match statement {
                &Statement::Mix(a, b, c) => {
                    let [own, other] = [a, b].map(|variable| self.load(variable));
                    let scaled = self.value(&format!("mul i32 {own}, 5"));
                    let sum = self.value(&format!("add i32 {scaled}, {other}"));
                    self.assign(a, &format!("add i32 {sum}, {c}"));
                }
                &Statement::Derive(a, b) => {
                    let own = self.load(b);
                    let other =
                        self.value(&format!("call i32 @llvm.amdgcn.ds.swizzle(i32 {own}, i32 {SWAP_PAIRS})"));
                    self.assign(a, &format!("call i32 @llvm.amdgcn.wqm.i32(i32 {other})"));
                }
                &Statement::Store(a) => {
                    let own = self.load(a);
                    let operands = format!("i32 {own}, <4 x i32> %sums, i32 %lane, i32 0, i32 0, i32 0");
                    self.value(&format!("call i32 @llvm.amdgcn.struct.buffer.atomic.add.i32({operands})"));
                }
                Statement::Demote(source) | Statement::Kill(source) => {
                    let name = if matches!(statement, Statement::Kill(_)) { "kill" } else { "wqm.demote" };
                    let stays = self.test(*source, "ne", 0);
                    self.line(&format!("call void @llvm.amdgcn.{name}(i1 {stays})"));
                }
                Statement::If(source, yes, no) => {
                    let holds = self.test(*source, "ult", 4);
                    self.line(&format!("br i1 {holds}, label %yes{label}, label %no{label}"));
                    for (name, side) in [("yes", yes), ("no", no)] {
                        self.line(&format!("{name}{label}:"));
                        self.write(side);
                        self.line(&format!("br label %end{label}"));
                    }
                    self.line(&format!("end{label}:"));
                }
                Statement::Repeat(source, body) => {
                    let count = self.source(*source);
                    self.line(&format!(
                        "br label %before{label}\nbefore{label}:\nbr label %loop{label}\nloop{label}:
                         %i{label} = phi i32 [0, %before{label}], [%next{label}, %latch{label}]"
                    ));
                    self.write(body);
                    self.line(&format!(
                        "br label %latch{label}\nlatch{label}:\n%next{label} = add i32 %i{label}, 3
                         %again{label} = icmp ule i32 %next{label}, {count}
                         br i1 %again{label}, label %loop{label}, label %end{label}\nend{label}:"
                    ));
                }
            }
        }
    }
}

fn shader(statements: &[Statement], variables: usize, returns: bool, attributes: &str) -> String {
    let mut writer = Writer::default();
    writer.line("%lane = extractelement <2 x i32> %inputs, i32 0\n%quad = lshr i32 %lane, 2");
    for variable in 0..variables {
        writer.line(&format!("%v{variable} = alloca i32, addrspace(5)"));
        writer.assign(variable, &format!("mul i32 %lane, {}", 2 * variable + 1));
    }
    writer.write(statements);
    let digest = (0..variables).fold("0".to_owned(), |digest, variable| {
        let own = writer.load(variable);
        writer.value(&format!("xor i32 {digest}, {own}"))
    });
    writer.line(&format!(
        "call void @llvm.amdgcn.exp.i32(i32 0, i32 1, i32 {digest}, i32 poison, i32 poison, i32 poison, i1 true, i1 true)
         %bits = bitcast i32 {digest} to float"
    ));
    let (result, last) = if returns { ("float", "float %bits") } else { ("void", "void") };
    let parameters = "<4 x i32> inreg %sums, i32 inreg %uniform, <2 x i32> %inputs";
    format!("define amdgpu_ps {result} @main({parameters}) {attributes} {{\n{}ret {last}\n}}", writer.text)
}

struct Quad {
    number: u32,
    uniform: u32,
    variables: Vec<[u32; 4]>,
    live: [bool; 4],
    sums: [u32; 4],
}

impl Quad {
    fn source(&self, source: Source, lane: usize) -> u32 {
        7 & match source {
            Source::Variable(variable) => self.variables[variable][lane],
            Source::Quad(salt) => self.number + salt,
            Source::Uniform(salt) => self.uniform + salt,
        }
    }

    /// Lanes that are not alive go on computing, and only leave no trace.
    fn run(&mut self, statements: &[Statement], lanes: &[usize]) {
        for statement in statements {
            let before = self.variables.clone();
            match statement {
                Statement::If(source, yes, no) => {
                    let (these, those): (Vec<_>, Vec<_>) =
                        lanes.iter().partition(|&&lane| self.source(*source, lane) < 4);
                    self.run(yes, &these);
                    self.run(no, &those);
                }
                Statement::Repeat(source, body) => {
                    let counts = [0, 1, 2, 3].map(|lane| self.source(*source, lane));
                    for done in [0, 3, 6] {
                        self.run(
                            body,
                            &lanes.iter().copied().filter(|&lane| done <= counts[lane]).collect::<Vec<_>>(),
                        );
                    }
                }
                _ => lanes.iter().for_each(|&lane| self.step(statement, lane, &before)),
            }
        }
    }

    fn step(&mut self, statement: &Statement, lane: usize, before: &[[u32; 4]]) {
        match *statement {
            Statement::Mix(a, b, c) => {
                self.variables[a][lane] =
                    before[a][lane].wrapping_mul(5).wrapping_add(before[b][lane]).wrapping_add(c);
            }
            Statement::Derive(a, b) => self.variables[a][lane] = before[b][lane ^ 1],
            Statement::Store(a) if self.live[lane] => {
                self.sums[lane] = self.sums[lane].wrapping_add(before[a][lane])
            }
            Statement::Demote(source) | Statement::Kill(source) => {
                self.live[lane] &= self.source(source, lane) != 0
            }
            _ => {}
        }
    }
}

#[test]
fn random_pixel_shaders_agree_with_direct_evaluation() {
    let count = std::env::var("WAVESMITH_SHADERS").map_or(110, |count| count.parse().unwrap());
    for (seed, chip) in (0..count).zip(Chip::all().collect::<Vec<_>>().into_iter().cycle()) {
        let mut random = Random(seed);
        // The emulator gives shaders scratch memory from gfx11 on.
        let spills = chip.number() >= 1100 && random.below(2) == 0;
        let (variables, attributes) = if spills { (14, "\"amdgpu-num-vgpr\"=\"8\"") } else { (4, "") };
        let statements = generate(&mut random, variables, 0, true);
        let lanes = random.below(u32::MAX) | random.below(2) << 31 | 1;
        let uniform = random.below(8);
        let returns = random.below(3) == 0;
        let mut digests = Vec::new();
        let mut sums = Vec::new();
        for number in 0..LANES as u32 / 4 {
            let ids = [0, 1, 2, 3].map(|lane| 4 * number + lane);
            let variables = (0..variables).map(|variable| ids.map(|id| id * (2 * variable + 1))).collect();
            let mut quad =
                Quad { number, uniform, variables, live: ids.map(|id| lanes >> id & 1 != 0), sums: [0; 4] };
            quad.run(&statements, &[0, 1, 2, 3]);
            let digest = |lane: usize| quad.variables.iter().fold(0, |digest, own| digest ^ own[lane]);
            digests.extend((0..4).map(|lane| quad.live[lane].then(|| digest(lane))));
            sums.extend(quad.sums.map(u32::to_le_bytes).into_iter().flatten());
        }
        let mut stored = [0; 4 * LANES];
        let mut wave = ShaderWave::new();
        let address = wave.buffer(&mut stored);
        wave.sgprs(0, &resources::buffer(chip, address, 4, LANES as u32, Format::R32_UINT))
            .sgprs(4, &[uniform])
            .vgpr(0, &Vec::from_iter(0..LANES as u32))
            .lanes(lanes.into());
        let text = shader(&statements, variables as usize, returns, attributes);
        let output = chip.run(&text, wave);
        assert_eq!(output.export("mrt0", 0)[..LANES], digests, "seed {seed} on {chip:?}:\n{text}");
        assert_eq!(stored[..], sums, "seed {seed} on {chip:?}:\n{text}");
        for (lane, digest) in
            digests.into_iter().enumerate().filter(|(_, digest)| returns && digest.is_some())
        {
            assert_eq!(Some(output.vgpr(0).unwrap()[lane]), digest, "seed {seed} on {chip:?}:\n{text}");
        }
    }
}
