//! Read-modify-write operations, which are the same in every memory.
//!
//! Lanes take their turns in order. A kernel that has a global atomic runs on one thread, so no
//! update can be interrupted and float sums come out the same every time.

use wavesmith_support::float::{Format, Round};

use super::float::{max, min};
use super::kernel::{Float, Value};
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::memory::Store;
use crate::wave::{Lanes, Mode};

/// The new value from the old one, the data and the second data.
type Update = fn(u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub(super) struct Atomic {
    update: Update,
    pub size: usize,
}

fn floats<T: Float>(stem: &str) -> Option<Update> {
    fn value<T: Float>(bits: u64) -> f64 {
        T::from_raw(bits).wide()
    }
    Some(match stem {
        "add" => |old, a, _| T::narrow(value::<T>(old) + value::<T>(a)).raw(),
        "min" | "min_num" => |old, a, _| min(T::from_raw(old), T::from_raw(a), Mode::default()).raw(),
        "max" | "max_num" => |old, a, _| max(T::from_raw(old), T::from_raw(a), Mode::default()).raw(),
        "cmpswap" | "cmpstore" => |old, a, b| if value::<T>(old) == value::<T>(b) { a } else { old },
        "cmpst" => |old, a, b| if value::<T>(old) == value::<T>(a) { b } else { old },
        _ => return None,
    })
}

fn signed<T: Value + Ord>(stem: &str) -> Option<Update> {
    Some(match stem {
        "min" => |old, a, _| T::from_raw(old).min(T::from_raw(a)).raw(),
        "max" => |old, a, _| T::from_raw(old).max(T::from_raw(a)).raw(),
        _ => return None,
    })
}

fn add_halves(format: Format, old: u64, data: u64) -> u64 {
    let sum = |at: u32| {
        format.encode(format.decode(old >> at) + format.decode(data >> at), Round::NearestEven) << at
    };
    sum(0) | sum(16)
}

fn unsigned(stem: &str) -> Option<Update> {
    Some(match stem {
        "swap" | "storexchg" => |_, a, _| a,
        "cmpswap" | "cmpstore" => |old, a, b| if old == b { a } else { old },
        "cmpst" => |old, a, b| if old == a { b } else { old },
        "add" => |old, a, _| old.wrapping_add(a),
        "sub" => |old, a, _| old.wrapping_sub(a),
        "rsub" => |old, a, _| a.wrapping_sub(old),
        "csub" | "sub_clamp" => |old, a, _| old.saturating_sub(a),
        "cond_sub" => |old, a, _| old.checked_sub(a).unwrap_or(old),
        "wrap" => |old, a, b| old.checked_sub(a).unwrap_or(old.wrapping_add(b)),
        "inc" => |old, a, _| if old >= a { 0 } else { old + 1 },
        "dec" => |old, a, _| if old == 0 || old > a { a } else { old - 1 },
        "min" => |old, a, _| old.min(a),
        "max" => |old, a, _| old.max(a),
        "and" => |old, a, _| old & a,
        "or" => |old, a, _| old | a,
        "xor" => |old, a, _| old ^ a,
        "mskor" => |old, a, b| old & !a | b,
        "condxchg32" => |old, a, _| {
            let half = |at: u32| {
                (if a >> at & 1 << 31 != 0 { a >> at & 0x7fff_ffff } else { old >> at & 0xffff_ffff }) << at
            };
            half(0) | half(32)
        },
        _ => return None,
    })
}

impl Atomic {
    /// `name` is like `add_u32`, or like `smax_x2` where only older generations have the instruction.
    pub fn named(name: &str) -> Option<Self> {
        let typed = name.rsplit_once('_').filter(|(_, ty)| *ty != "x2");
        let (stem, kind, size) = match typed {
            Some(("pk_add", "f16")) => {
                return Some(Self { update: |old, a, _| add_halves(Format::F16, old, a), size: 4 });
            }
            Some(("pk_add", _)) => {
                return Some(Self { update: |old, a, _| add_halves(Format::BF16, old, a), size: 4 });
            }
            Some((stem, ty)) => (stem, &ty[..1], ty[1..].parse::<usize>().ok()? / 8),
            None => {
                let (stem, size) = name.strip_suffix("_x2").map_or((name, 4), |stem| (stem, 8));
                match stem {
                    "smin" | "smax" => (&stem[1..], "i", size),
                    "umin" | "umax" | "fmin" | "fmax" | "fcmpswap" => (&stem[1..], &stem[..1], size),
                    _ => (stem, "u", size),
                }
            }
        };
        let update = match (kind, size) {
            ("f", 4) => floats::<f32>(stem),
            ("f", 8) => floats::<f64>(stem),
            ("i", 4) => signed::<i32>(stem),
            ("i", 8) => signed::<i64>(stem),
            (_, 4 | 8) => unsigned(stem),
            _ => None,
        }?;
        Some(Self { update, size })
    }

    /// Takes the data and then the second data from `data`, and leaves the old value in their place.
    pub fn apply(&self, store: &Store, offset: usize, data: &mut [Lanes], lane: usize) -> Outcome {
        if !offset.is_multiple_of(self.size) {
            let message = format!("an atomic of {} bytes is not aligned to its size", self.size);
            return Err(Trap::new(Check::MisalignedAtomic, message).in_lane(lane));
        }
        let words = self.size / 4;
        let join = |word: &dyn Fn(usize) -> u32| {
            (0..words).map(|index| u64::from(word(index)) << (32 * index)).sum()
        };
        let old = join(&|index| store.word(offset / 4 + index));
        let new =
            (self.update)(old, join(&|index| data[index][lane]), join(&|index| data[words + index][lane]));
        for (index, row) in data.iter_mut().take(words).enumerate() {
            store.write(offset + 4 * index, 4, (new >> (32 * index)) as u32);
            row[lane] = (old >> (32 * index)) as u32;
        }
        Ok(())
    }
}
