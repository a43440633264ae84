//! Writes random kernels as unoptimised LLVM text, with no undefined behaviour.

use std::fmt::Write;

const WIDTHS: [u32; 12] = [32, 32, 32, 32, 64, 64, 8, 16, 1, 24, 48, 128];
const VARIABLES: u64 = 6;
const CONDITIONS: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 3 ^ mixed << 40
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.next() % bound
    }
}

/// Follows a script, a byte for each choice, and then chooses at random. Changing a byte of the
/// script changes one choice, which lets a fuzzer steer.
struct Choices<'a> {
    script: std::slice::Iter<'a, u8>,
    rest: Random,
}

impl Choices<'_> {
    fn below(&mut self, bound: u64) -> u64 {
        self.script.next().map_or_else(|| self.rest.below(bound), |&byte| u64::from(byte) % bound)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

struct Writer<'a> {
    random: Choices<'a>,
    text: String,
    names: u32,
    /// Values that dominate what is written next, and their widths.
    known: Vec<(String, u32)>,
    /// Values from 0 to 20: the counters of the loops around, and the ids.
    small: Vec<String>,
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn value(&mut self, definition: String) -> String {
        let name = self.name();
        self.line(format!("%{name} = {definition}"));
        format!("%{name}")
    }

    fn constant(&mut self, bits: u32) -> String {
        let power = 1i128 << self.random.below(bits.into());
        let value = match self.random.below(6) {
            0 => power,
            1 => power.wrapping_sub(1),
            2 => power.wrapping_neg(),
            3 => self.random.rest.next().into(),
            _ => i128::from(self.random.below(24)) - 6,
        };
        (value << (128 - bits) >> (128 - bits)).to_string()
    }

    fn resize(&mut self, value: String, from: u32, to: u32) -> String {
        let op = if from > to { "trunc" } else { self.random.pick(&["zext", "sext"]) };
        if from == to { value } else { self.value(format!("{op} i{from} {value} to i{to}")) }
    }

    /// A pointer into the buffer, with room for 16 bytes.
    fn pointer(&mut self, depth: u32) -> String {
        let mut index = self.random.below(8).to_string();
        for _ in 0..self.random.below(3) {
            let term = if depth > 0 && self.random.below(4) == 0 {
                let any = self.expression(32, depth - 1);
                self.value(format!("and i32 {any}, 15"))
            } else {
                self.small[self.random.below(self.small.len() as u64) as usize].clone()
            };
            let scale = self.random.pick(&[1, 1, 2, -1]);
            let op = self.random.pick(&["add nsw", "add", "sub nsw"]);
            let scaled = self.value(format!("mul i32 {term}, {scale}"));
            index = self.value(format!("{op} i32 {index}, {scaled}"));
        }
        let element = self.random.pick(&["i8", "i16", "i32", "i32"]);
        self.value(format!("getelementptr inbounds {element}, ptr %middle, i32 {index}"))
    }

    /// A pointer to a dword or less of the private array.
    fn element(&mut self, depth: u32) -> String {
        let index = if self.random.below(4) == 0 { self.expression(32, depth) } else { self.constant(32) };
        let mask = self.random.pick(&[7, 3, 5]);
        let swizzle = self.random.below(8);
        let index = self.value(format!("and i32 {index}, {mask}"));
        let index = self.value(format!("xor i32 {index}, {swizzle}"));
        self.value(format!("getelementptr i32, ptr addrspace(5) %array, i32 {index}"))
    }

    fn leaf(&mut self, bits: u32) -> String {
        let (value, from) = match self.random.below(8) {
            0 | 1 => return self.constant(bits),
            2 => (self.small[self.random.below(self.small.len() as u64) as usize].clone(), 32),
            3 | 4 => self.known
                [self.known.len() - 1 - self.random.below(self.known.len().min(6) as u64) as usize]
                .clone(),
            5 => {
                let pointer = self.pointer(0);
                let from = self.random.pick(&[8, 16, 32, 32, 64, 128]);
                (self.value(format!("load i{from}, ptr {pointer}, align 1")), from)
            }
            _ => {
                let variable = self.random.below(VARIABLES);
                let from = WIDTHS[variable as usize];
                (self.value(format!("load i{from}, ptr addrspace(5) %v{variable}")), from)
            }
        };
        self.resize(value, from, bits)
    }

    fn expression(&mut self, bits: u32, depth: u32) -> String {
        let value = if depth == 0 { self.leaf(bits) } else { self.operation(bits, depth - 1) };
        self.known.push((value.clone(), bits));
        value
    }

    fn comparison(&mut self, depth: u32) -> (String, [String; 2], u32) {
        let bits = self.random.pick(&WIDTHS);
        let cond = self.random.pick(&CONDITIONS);
        let a = self.expression(bits, depth);
        let b = self.expression(bits, 0);
        (self.value(format!("icmp {cond} i{bits} {a}, {b}")), [a, b], bits)
    }

    fn operation(&mut self, bits: u32, depth: u32) -> String {
        let ty = format!("i{bits}");
        let kind = self.random.below(20);
        if kind < 2 || bits == 1 && kind < 12 {
            let (test, [a, b], from) = self.comparison(depth);
            if bits == 1 {
                return test;
            }
            let chosen = self.value(format!("select i1 {test}, i{from} {a}, i{from} {b}"));
            return self.resize(chosen, from, bits);
        }
        if kind < 4 {
            let from = self.random.pick(&WIDTHS);
            let value = self.expression(from, depth);
            return self.resize(value, from, bits);
        }
        let other_depth = self.random.below(u64::from(depth) + 1) as u32;
        let a = self.expression(bits, depth);
        let b = self.expression(bits, other_depth);
        let definition = match kind {
            4 | 5 => {
                let count = self.value(format!("urem {ty} {b}, {bits}"));
                let count = if self.random.below(3) == 0 {
                    count
                } else {
                    self.random.below(bits.into()).to_string()
                };
                format!("{} {ty} {a}, {count}", self.random.pick(&["shl", "lshr", "ashr"]))
            }
            6 | 7 if bits <= 64 || depth == 0 => {
                let next = self.value(format!("add {ty} {b}, 1"));
                let is_unsafe = self.value(format!("icmp ult {ty} {next}, 2"));
                let divisor = self.value(format!("select i1 {is_unsafe}, {ty} 7, {ty} {b}"));
                format!("{} {ty} {a}, {divisor}", self.random.pick(&["udiv", "urem", "sdiv", "srem"]))
            }
            8 => {
                let name = self
                    .random
                    .pick(&["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]);
                format!("call {ty} @llvm.{name}.{ty}({ty} {a}, {ty} {b})")
            }
            9 => match self.random.pick(&["abs", "ctlz", "cttz", "ctpop", "bitreverse", "fshl", "fshr"]) {
                name @ ("abs" | "ctlz" | "cttz") => {
                    format!("call {ty} @llvm.{name}.{ty}({ty} {a}, i1 false)")
                }
                name @ ("fshl" | "fshr") => {
                    format!("call {ty} @llvm.{name}.{ty}({ty} {a}, {ty} {b}, {ty} {})", self.leaf(bits))
                }
                name => format!("call {ty} @llvm.{name}.{ty}({ty} {a})"),
            },
            10 => {
                // A quarter of any integer is still in range after rounding.
                let (shift, sign) = self.random.pick(&[("lshr", "ui"), ("ashr", "si")]);
                let float = self.random.pick(&["float", "double"]);
                let quarter = self.value(format!("{shift} {ty} {a}, 2"));
                let converted = self.value(format!("{sign}tofp {ty} {quarter} to {float}"));
                format!("fpto{sign} {float} {converted} to {ty}")
            }
            11 if bits.is_multiple_of(16) => {
                let lane = self.random.pick(&[8, bits / 2]);
                let lanes = bits / lane;
                let op = self.random.pick(&["add", "mul", "xor"]);
                let vector = format!("<{lanes} x i{lane}>");
                let index = self.random.below(lanes.into());
                let [a, b] = [a, b].map(|value| self.value(format!("bitcast {ty} {value} to {vector}")));
                let mixed = self.value(format!("{op} {vector} {a}, {b}"));
                let element = self.value(format!("extractelement {vector} {a}, i32 0"));
                let changed =
                    self.value(format!("insertelement {vector} {mixed}, i{lane} {element}, i32 {index}"));
                format!("bitcast {vector} {changed} to {ty}")
            }
            13 if bits == 64 => {
                let [a, b] = [a, b].map(|value| self.value(format!("bitcast i64 {value} to <2 x i32>")));
                let ops = [(); 2].map(|()| self.random.pick(&["fadd", "fsub", "fmul"]));
                let mut result = "poison".to_string();
                for lane in 0..2 {
                    let [x, y] = [&a, &b].map(|vector| {
                        let dword = self.value(format!("extractelement <2 x i32> {vector}, i32 {lane}"));
                        self.value(format!("sitofp i32 {dword} to float"))
                    });
                    let float = ops.iter().fold(x, |x, op| self.value(format!("{op} float {x}, {y}")));
                    result =
                        self.value(format!("insertelement <2 x float> {result}, float {float}, i32 {lane}"));
                }
                format!("bitcast <2 x float> {result} to i64")
            }
            12 => format!("select i1 {}, {ty} {a}, {ty} {b}", self.expression(1, depth)),
            _ => format!(
                "{} {ty} {a}, {b}",
                self.random.pick(&["add", "add", "sub", "mul", "and", "and", "or", "xor"])
            ),
        };
        self.value(definition)
    }

    /// Writes a block of statements that ends by jumping to `next`.
    fn region(&mut self, label: &str, depth: u32, next: &str) {
        let known = self.known.len();
        self.line(format!("{label}:"));
        for _ in 0..self.random.below(4) {
            self.statement(depth);
        }
        self.known.truncate(known);
        self.line(format!("br label %{next}"));
    }

    fn counted_loop(&mut self, depth: u32) {
        let [entry, head, body, latch, exit] = [(); 5].map(|()| self.name());
        let step = self.random.pick(&[1, 1, 2, 3, -1]);
        let tests_first = self.random.below(2) == 0;
        let far = if self.random.below(3) == 0 {
            self.small[self.small.len() - 1].clone()
        } else {
            self.random.below(17).to_string()
        };
        let far = self.value(format!("call i32 @llvm.umin.i32(i32 {far}, i32 16)"));
        let (start, bound, cond) = if step > 0 {
            ("0", &*far, self.random.pick(&["ult", "slt", "sle"]))
        } else {
            (&*far, "0", "sgt")
        };
        self.line(format!("br label %{entry}\n{entry}:\nbr label %{head}\n{head}:"));
        let counter = self.value(format!("phi i32 [{start}, %{entry}], [%{latch}.next, %{latch}]"));
        self.line(format!("%{latch}.next = add i32 {counter}, {step}"));
        let tested = if tests_first { counter.clone() } else { format!("%{latch}.next") };
        let test = self.value(format!("icmp {cond} i32 {tested}, {bound}"));
        let goes_on = if self.random.below(5) == 0 { self.expression(1, 1) } else { "true".into() };
        self.line(format!(
            "br i1 {}, label %{body}, label %{exit}",
            if tests_first { &test } else { &goes_on }
        ));
        self.small.push(counter);
        self.region(&body, depth, &latch);
        self.small.pop();
        self.line(format!(
            "{latch}:\nbr i1 {}, label %{head}, label %{exit}\n{exit}:",
            if tests_first { &goes_on } else { &test }
        ));
    }

    /// Regions that jump to each other at random while fuel lasts.
    fn tangle(&mut self, depth: u32) {
        let labels = [(); 3].map(|()| self.name());
        let exit = self.name();
        for label in [None].into_iter().chain(labels.iter().map(Some)) {
            if let Some(label) = label {
                self.region(label, depth, &format!("{label}.end"));
                self.line(format!("{label}.end:"));
            }
            let known = self.known.len();
            let fuel = self.value("load i32, ptr addrspace(5) %fuel".into());
            let choice = self.expression(32, 1);
            let less = self.value(format!("add i32 {fuel}, -1"));
            let is_left = self.value(format!("icmp sgt i32 {fuel}, 0"));
            let choice = self.value(format!("and i32 {choice}, 7"));
            let choice = self.value(format!("select i1 {is_left}, i32 {choice}, i32 9"));
            let cases = (0..self.random.pick(&[2, 3, 8]))
                .map(|case| format!("i32 {case}, label %{} ", labels[self.random.below(3) as usize]));
            let cases: String = cases.collect();
            self.line(format!(
                "store i32 {less}, ptr addrspace(5) %fuel\nswitch i32 {choice}, label %{exit} [{cases}]"
            ));
            self.known.truncate(known);
        }
        self.line(format!("{exit}:"));
    }

    fn statement(&mut self, depth: u32) {
        let size = self.random.below(4) as u32;
        match self.random.below(if depth == 0 { 6 } else { 12 }) {
            0 | 1 => {
                let variable = self.random.below(VARIABLES);
                let bits = WIDTHS[variable as usize];
                let value = self.expression(WIDTHS[variable as usize], size);
                self.line(format!("store i{bits} {value}, ptr addrspace(5) %v{variable}"));
            }
            2..=4 => {
                let pointer = self.pointer(size);
                let bits = self.random.pick(&[8, 16, 32, 32, 64, 24]);
                for step in 0..=self.random.below(2) {
                    let value = self.expression(bits, size);
                    let pointer = self.value(format!("getelementptr i{bits}, ptr {pointer}, i32 {step}"));
                    self.line(format!("store i{bits} {value}, ptr {pointer}, align 1"));
                }
            }
            5 => {
                let bits = self.random.pick(&[32, 32, 32, 32, 16]);
                let to = self.element(1);
                let from = self.element(0);
                let value = self.expression(bits, size);
                self.line(format!("store i{bits} {value}, ptr addrspace(5) {to}"));
                let loaded = self.value(format!("load i32, ptr addrspace(5) {from}"));
                self.known.push((loaded, 32));
            }
            6..=8 => {
                let mut condition = self.expression(1, size);
                for _ in 0..=self.random.below(3) {
                    let [yes, no, join] = [(); 3].map(|()| self.name());
                    self.line(format!("br i1 {condition}, label %{yes}, label %{no}"));
                    self.region(&yes, depth - 1, &join);
                    if self.random.below(3) == 0 {
                        self.region(&no, 0, &join)
                    } else {
                        self.line(format!("{no}:\nbr label %{join}"))
                    }
                    self.line(format!("{join}:"));
                    if self.random.below(3) == 0 {
                        condition = self.expression(1, 1);
                    }
                }
            }
            9 | 10 => self.counted_loop(depth - 1),
            _ => self.tangle(0),
        }
    }
}

pub fn kernel(seed: u64, script: &[u8]) -> String {
    let mut writer = Writer {
        random: Choices { script: script.iter(), rest: Random(seed) },
        text: String::new(),
        names: 0,
        known: vec![("%id".into(), 32)],
        small: vec!["%id".into(), "%group".into()],
    };
    writer.text.push_str(
        "define amdgpu_kernel void @k(ptr align 256 %buffer) \"amdgpu-flat-work-group-size\"=\"1,16\" {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %group = call i32 @llvm.amdgcn.workgroup.id.x()
        %middle = getelementptr i8, ptr %buffer, i32 512
        %fuel = alloca i32, addrspace(5)
        store i32 8, ptr addrspace(5) %fuel
        %array = alloca [8 x i32], align 32, addrspace(5)
        %first = load <8 x i32>, ptr %buffer
        store <8 x i32> %first, ptr addrspace(5) %array\n",
    );
    let variables = || (0..VARIABLES).map(|variable| (variable, WIDTHS[variable as usize]));
    for (variable, bits) in variables() {
        let home = format!("%h{variable} = getelementptr i64, ptr %buffer, i32 {variable}");
        writer.line(format!("{home}\n%v{variable} = alloca i{bits}, addrspace(5)"));
        let value = writer.value(format!("load i{bits}, ptr %h{variable}"));
        writer.line(format!("store i{bits} {value}, ptr addrspace(5) %v{variable}"));
    }
    for _ in 0..=seed % 5 {
        writer.statement((seed % 3) as u32);
    }
    for (variable, bits) in variables() {
        let value = writer.value(format!("load i{bits}, ptr addrspace(5) %v{variable}"));
        writer.line(format!("store i{bits} {value}, ptr %h{variable}"));
    }
    writer.text + "ret void\n}\n"
}
