//! Changes text a word or a line at a time, so that much of it still gets past the readers.
//! `fuzz/` uses it too.

const NUMBERS: &str = "0 1 2 3 5 7 8 15 16 31 32 33 63 64 65 127 128 255 256 1024 4096 65535 65536 -1 -2 2147483647 \
    2147483648 -2147483648 4294967295 4294967296 9223372036854775807 -9223372036854775808 18446744073709551615";
/// Words that can stand for each other.
const FAMILIES: [&str; 9] = [
    "i1 i2 i7 i8 i16 i24 i32 i33 i48 i64 i65 i96 i128 i256 half bfloat float double ptr",
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor",
    "fadd fsub fmul fdiv frem",
    "zext sext trunc bitcast fptosi fptoui sitofp uitofp fpext fptrunc ptrtoint inttoptr addrspacecast",
    "undef poison zeroinitializer null true false",
    "amdgpu_kernel amdgpu_ps amdgpu_vs amdgpu_cs amdgpu_gs amdgpu_hs amdgpu_gfx fastcc",
    "void bool char uchar short ushort int uint long ulong half float double char3 short2 int4 long2 half8 float3 double16",
    "global local constant private const volatile static extern __global __local __shared__ __device__",
    "gfx600 gfx700 gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1151 gfx1201 gfx1250",
];

/// `below(n)` gives a random number less than `n`.
pub fn mutated(text: &[u8], below: &mut impl FnMut(usize) -> usize) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let by_lines = below(4) == 0;
    let mut parts: Vec<&[u8]> = match by_lines {
        true => text.split_inclusive(|&byte| byte == b'\n').collect(),
        false => text.chunk_by(|a, b| is_word(a) && is_word(b)).collect(),
    };
    let places: Vec<usize> = (0..parts.len()).filter(|&index| parts[index] != b" ").collect();
    if places.is_empty() {
        return text.into();
    }
    let [at, other] = [(); 2].map(|()| places[below(places.len())]);
    let family = |word: &[u8]| {
        let is_member = |family: &&str| family.split(' ').any(|member| member.as_bytes() == word);
        if word[0].is_ascii_digit() { Some(NUMBERS) } else { FAMILIES.into_iter().find(is_member) }
    };
    match below(if by_lines { 4 } else { 12 }) {
        0 => _ = parts.remove(at),
        1 => parts.insert(at, parts[other]),
        2 => parts.swap(at, other),
        3 => parts[at] = parts[other],
        4 | 5 => {
            // A name for a name of the same sort, such as one value for another.
            let sort = |index: usize| (parts[index.saturating_sub(1)], is_word(&parts[index][0]));
            let like = (other..parts.len()).chain(0..other).find(|&index| sort(index) == sort(at));
            parts[at] = parts[like.unwrap_or(other)];
        }
        choice => {
            let Some((at, words)) = (at..parts.len()).find_map(|at| Some((at, family(parts[at])?))) else {
                return text.into();
            };
            let words: Vec<_> = words.split(' ').collect();
            let old = parts[at];
            let new = words[below(words.len())].as_bytes();
            // A type has to change everywhere at once.
            let changed = if choice % 2 == 0 { &mut parts[at..=at] } else { &mut parts[..] };
            changed.iter_mut().filter(|part| **part == old).for_each(|part| *part = new);
        }
    }
    parts.concat()
}
