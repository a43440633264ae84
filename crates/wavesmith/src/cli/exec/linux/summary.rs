//! What `exec` says after the program has ended.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::BufRead;

use wavesmith::session::{Record, Session};
use wavesmith_support::demangled;

const MOST_LEAKS_SHOWN: usize = 20;

#[derive(Default)]
struct Totals {
    launches: u64,
    cycles: u64,
    instructions: u64,
}

#[derive(Default)]
pub struct Summary {
    pub faults: usize,
    kernels: BTreeMap<String, Totals>,
    /// The size and the name of each allocation, by its process and its address.
    live: BTreeMap<(u32, u64), (usize, String)>,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Summary {
    pub fn read(journal: impl BufRead) -> Self {
        let mut summary = Self::default();
        for record in journal.lines().map_while(Result::ok).filter_map(|line| Record::parse(&line)) {
            match record {
                Record::Fault => summary.faults += 1,
                Record::Launch { cycles, instructions, kernel } => {
                    let totals = summary.kernels.entry(kernel).or_default();
                    totals.launches += 1;
                    totals.cycles += cycles;
                    totals.instructions += instructions;
                }
                Record::Allocated { process, address, size, name } => {
                    summary.live.insert((process, address), (size, name));
                }
                Record::Freed { process, address } => _ = summary.live.remove(&(process, address)),
            }
        }
        summary
    }

    pub fn text(&self, session: &Session) -> String {
        let mut text = String::new();
        if session.leaks {
            self.write_leaks(&mut text);
        }
        if self.faults > 0 {
            _ = writeln!(text, "wavesmith: the program had {}", counted(self.faults, "fault"));
        }
        if session.profile {
            self.write_profile(&mut text);
        }
        text
    }

    /// The largest come first.
    fn write_leaks(&self, text: &mut String) {
        let mut leaks = Vec::from_iter(&self.live);
        leaks.sort_by_key(|(_, (size, _))| Reverse(*size));
        let bytes = counted(leaks.iter().map(|(_, (size, _))| size).sum(), "byte");
        _ = writeln!(text, "wavesmith: {bytes} leaked in {}", counted(leaks.len(), "allocation"));
        for ((_, address), (size, name)) in leaks.iter().take(MOST_LEAKS_SHOWN) {
            _ = writeln!(text, "  {name}: {} at {address:#x}", counted(*size, "byte"));
        }
        if leaks.len() > MOST_LEAKS_SHOWN {
            _ = writeln!(text, "  and {} more", leaks.len() - MOST_LEAKS_SHOWN);
        }
    }

    fn write_profile(&self, text: &mut String) {
        let mut kernels = Vec::from_iter(&self.kernels);
        kernels.sort_by_key(|(_, totals)| Reverse(totals.cycles));
        let all_cycles = kernels.iter().map(|(_, totals)| totals.cycles).sum::<u64>().max(1);
        _ = writeln!(
            text,
            "{:>9} {:>14} {:>6} {:>14}  kernel",
            "launches", "cycles", "share", "instructions"
        );
        for (symbol, Totals { launches, cycles, instructions }) in kernels {
            let share = 100.0 * *cycles as f64 / all_cycles as f64;
            _ = writeln!(
                text,
                "{launches:>9} {cycles:>14} {share:>5.1}% {instructions:>14}  {}",
                demangled(symbol)
            );
        }
    }
}
