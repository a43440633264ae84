//! Kernels in the style of an ML framework's code generator: unoptimised LLVM text with flat
//! pointers, unrolled tiles and accumulators in allocas.

use std::fmt::Write;

pub fn all() -> [(&'static str, String); 6] {
    [
        ("scale_add", scale_add()),
        ("gelu", gelu()),
        ("row_sum", row_sum()),
        ("padded_conv", padded_convolution()),
        ("matmul_4x4", matmul(4)),
        ("matmul_8x8", matmul(8)),
    ]
}

const WORKGROUP: u32 = 64;

/// A kernel being written, with the buffers `%out`, `%a` and `%b`.
#[derive(Default)]
struct Kernel {
    body: String,
    values: u32,
}

impl Kernel {
    fn statement(&mut self, text: &str) {
        _ = writeln!(self.body, "  {text}");
    }

    fn value(&mut self, text: &str) -> String {
        self.values += 1;
        let name = format!("%v{}", self.values);
        self.statement(&format!("{name} = {text}"));
        name
    }

    fn float(&mut self, op: &str, a: &str, b: &str) -> String {
        self.value(&format!("{op} nsz arcp contract afn float {a}, {b}"))
    }

    fn id(&mut self, name: &str) -> String {
        self.value(&format!("call i32 @llvm.amdgcn.{name}()"))
    }

    fn global_id(&mut self) -> String {
        let group = self.id("workgroup.id.x");
        let item = self.id("workitem.id.x");
        self.index(&[(&group, WORKGROUP), (&item, 1)], 0)
    }

    /// The sum of `constant` and each variable times its stride.
    fn index(&mut self, terms: &[(&str, u32)], constant: i32) -> String {
        terms.iter().fold(constant.to_string(), |sum, (variable, stride)| {
            let term = self.value(&format!("mul nsw i32 {variable}, {stride}"));
            self.value(&format!("add nsw i32 {term}, {sum}"))
        })
    }

    fn address(&mut self, buffer: &str, index: &str) -> String {
        self.value(&format!("getelementptr inbounds float, ptr {buffer}, i32 {index}"))
    }

    fn load(&mut self, buffer: &str, index: &str) -> String {
        let address = self.address(buffer, index);
        self.value(&format!("load float, ptr {address}"))
    }

    fn store(&mut self, buffer: &str, index: &str, value: &str) {
        let address = self.address(buffer, index);
        self.statement(&format!("store float {value}, ptr {address}"));
    }

    fn accumulators(&mut self, count: i32) -> String {
        let private = self.value(&format!("alloca [{count} x float], addrspace(5)"));
        let flat = self.value(&format!("addrspacecast ptr addrspace(5) {private} to ptr"));
        (0..count).for_each(|index| self.store(&flat, &index.to_string(), "0.0"));
        flat
    }

    fn accumulate(&mut self, sums: &str, index: i32, value: &str) {
        let old = self.load(sums, &index.to_string());
        let new = self.float("fadd", &old, value);
        self.store(sums, &index.to_string(), &new);
    }

    fn repeat(&mut self, trips: u32, body: impl FnOnce(&mut Self, &str)) {
        let name = format!("loop{}", self.values);
        self.statement(&format!("br label %{name}.before\n{name}.before:\n  br label %{name}\n{name}:"));
        let counter = self.value(&format!("phi i32 [ 0, %{name}.before ], [ %{name}.next, %{name}.again ]"));
        self.statement(&format!("%{name}.next = add i32 {counter}, 1"));
        let goes_on = self.value(&format!("icmp ult i32 {counter}, {trips}"));
        self.statement(&format!("br i1 {goes_on}, label %{name}.body, label %{name}.after\n{name}.body:"));
        body(self, &counter);
        self.statement(&format!("br label %{name}.again\n{name}.again:\n  br label %{name}\n{name}.after:"));
    }

    fn finish(self) -> String {
        let buffers = ["out", "a", "b"].map(|name| format!("ptr noalias align 32 %{name}")).join(", ");
        format!(
            "@shared = internal addrspace(3) global [{WORKGROUP} x float] undef, align 16\n\
             define amdgpu_kernel void @kernel({buffers}) #0 {{\n{}  ret void\n}}\n\
             attributes #0 = {{ nounwind \"amdgpu-flat-work-group-size\"=\"1,{WORKGROUP}\" }}\n",
            self.body
        )
    }
}

/// Applies `function` to `width` neighbouring elements of `%a` and `%b`.
fn elementwise(width: i32, function: impl Fn(&mut Kernel, &str, &str) -> String) -> String {
    let mut k = Kernel::default();
    let id = k.global_id();
    for element in 0..width {
        let index = k.index(&[(&id, width as u32)], element);
        let a = k.load("%a", &index);
        let b = k.load("%b", &index);
        let result = function(&mut k, &a, &b);
        k.store("%out", &index, &result);
    }
    k.finish()
}

fn scale_add() -> String {
    elementwise(4, |k, a, b| {
        let scaled = k.float("fmul", a, "2.5");
        k.float("fadd", &scaled, b)
    })
}

fn gelu() -> String {
    elementwise(8, |k, a, bias| {
        let x = k.float("fadd", a, bias);
        let square = k.float("fmul", &x, &x);
        let cubic = k.float("fmul", &square, "-0.103515625");
        let slope = k.float("fadd", &cubic, "-2.3125");
        let exponent = k.float("fmul", &slope, &x);
        let power = k.value(&format!("call float @llvm.exp2.f32(float {exponent})"));
        let divisor = k.float("fadd", &power, "1.0");
        k.float("fdiv", &x, &divisor)
    })
}

fn row_sum() -> String {
    let mut k = Kernel::default();
    let sums = k.accumulators(2);
    let row = k.id("workgroup.id.x");
    let item = k.id("workitem.id.x");
    let shared = k.value("addrspacecast ptr addrspace(3) @shared to ptr");
    k.repeat(64, |k, step| {
        for element in 0..4 {
            let index = k.index(&[(&row, 16384), (step, 256), (&item, 4)], element);
            let value = k.load("%a", &index);
            k.accumulate(&sums, 0, &value);
        }
    });
    let partial = k.load(&sums, "0");
    k.store(&shared, &item, &partial);
    k.statement("fence syncscope(\"workgroup\") release\n  call void @llvm.amdgcn.s.barrier()");
    k.statement("fence syncscope(\"workgroup\") acquire");
    k.repeat(WORKGROUP, |k, other| {
        let value = k.load(&shared, other);
        k.accumulate(&sums, 1, &value);
    });
    let is_first = k.value(&format!("icmp eq i32 {item}, 0"));
    k.statement(&format!("br i1 {is_first}, label %write, label %done\nwrite:"));
    let total = k.load(&sums, "1");
    k.store("%out", &row, &total);
    k.statement("br label %done\ndone:");
    k.finish()
}

/// A filter of three taps over 32 channels, for four outputs, with zeros beyond the edges.
fn padded_convolution() -> String {
    let mut k = Kernel::default();
    let sums = k.accumulators(4);
    let id = k.global_id();
    k.repeat(32, |k, channel| {
        for offset in -1..5 {
            let x = k.index(&[(&id, 4)], offset);
            let inside = k.value(&format!("icmp ult i32 {x}, 4096"));
            let name = format!("edge{}", k.values);
            k.statement(&format!("br label %{name}\n{name}:"));
            k.statement(&format!("br i1 {inside}, label %{name}.in, label %{name}.end\n{name}.in:"));
            let index = k.index(&[(channel, 4096), (&x, 1)], 0);
            let loaded = k.load("%a", &index);
            k.statement(&format!("br label %{name}.end\n{name}.end:"));
            let input = k.value(&format!("phi float [ {loaded}, %{name}.in ], [ 0.0, %{name} ]"));
            for output in (0..4).filter(|output| (offset - output).abs() <= 1) {
                let tap = k.index(&[(channel, 3)], offset - output + 1);
                let weight = k.load("%b", &tap);
                let product = k.float("fmul", &input, &weight);
                k.accumulate(&sums, output, &product);
            }
        }
    });
    for output in 0..4 {
        let sum = k.load(&sums, &output.to_string());
        let index = k.index(&[(&id, 4)], output);
        k.store("%out", &index, &sum);
    }
    k.finish()
}

/// Each work-item makes a `tile` by `tile` part of the product of two square matrices.
fn matmul(tile: i32) -> String {
    const SIZE: i32 = 1024;
    const DEPTH: i32 = 4;
    let mut k = Kernel::default();
    let sums = k.accumulators(tile * tile);
    let row = k.id("workgroup.id.y");
    let column = k.global_id();
    let rows = (&*row, (tile * SIZE) as u32);
    let columns = (&*column, tile as u32);
    k.repeat((SIZE / DEPTH) as u32, |k, step| {
        for depth in 0..DEPTH {
            let mut load = |buffer, terms: [(&str, u32); 2], constant| {
                let index = k.index(&terms, constant);
                k.load(buffer, &index)
            };
            let left: Vec<_> =
                (0..tile).map(|i| load("%a", [rows, (step, DEPTH as u32)], i * SIZE + depth)).collect();
            let down = (step, (DEPTH * SIZE) as u32);
            let right: Vec<_> = (0..tile).map(|j| load("%b", [columns, down], depth * SIZE + j)).collect();
            for cell in 0..tile * tile {
                let product = k.float("fmul", &left[(cell / tile) as usize], &right[(cell % tile) as usize]);
                k.accumulate(&sums, cell, &product);
            }
        }
    });
    for cell in 0..tile * tile {
        let sum = k.load(&sums, &cell.to_string());
        let index = k.index(&[rows, columns], cell / tile * SIZE + cell % tile);
        k.store("%out", &index, &sum);
    }
    k.finish()
}

/// A module with `count` kernels like the one in `module`.
pub fn copies(module: &str, count: usize) -> String {
    let start = module.find("define").unwrap_or(0);
    let end = module.rfind("\n}").map_or(0, |brace| brace + 2);
    let kernels =
        (0..count).map(|index| module[start..end].replacen('@', &format!("\n@copy{index}_"), 1) + "\n");
    module[..start].to_owned() + &kernels.collect::<String>() + &module[end..]
}
