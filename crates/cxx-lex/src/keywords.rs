//! Which words are keywords, and in which language.

use crate::flags::Flags;
use crate::token::Kind;

bitflags::bitflags! {
    /// The rules by which a text is split into tokens.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub(crate) struct Language: u8 {
        const OPENCL = 1;
        const CXX = 1 << 1;
        const CXX20 = 1 << 2;
        /// The built-in headers, which are C++20 with OpenCL's address spaces.
        const LIBRARY = 1 << 3;
    }
}

impl Language {
    pub(crate) const OF_LIBRARY: Self = Self::CXX.union(Self::CXX20).union(Self::LIBRARY);

    pub(crate) fn of(flags: &Flags) -> Self {
        match (flags.is_hip(), flags.has_cxx20()) {
            (false, _) => Self::OPENCL,
            (true, false) => Self::CXX,
            (true, true) => Self::CXX | Self::CXX20,
        }
    }
}

/// The token that `word` is, and the languages in which it is that and not an identifier.
pub(crate) fn keyword(word: &[u8]) -> (Kind, Language) {
    macro_rules! table {
        ($($languages:expr => { $($($word:literal)|+ $kind:ident)* })*) => {
            match word {
                $($($($word)|+ => (Kind::$kind, $languages),)*)*
                _ => (Kind::Identifier, Language::empty()),
            }
        };
    }
    table! {
        Language::all() => {
            b"if" If b"else" Else b"for" For b"while" While b"do" Do b"switch" Switch b"case" Case
            b"default" Default b"break" Break b"continue" Continue b"goto" Goto b"return" Return
            b"void" Void b"bool" | b"_Bool" Bool b"char" Char b"short" Short b"int" Int b"long" Long
            b"signed" | b"__signed" | b"__signed__" Signed b"unsigned" Unsigned
            b"float" Float b"double" Double
            b"__int128" Int128 b"_Float16" Float16 b"__fp16" Fp16 b"__bf16" BFloat
            b"_Complex" | b"__complex" | b"__complex__" Complex b"_Atomic" Atomic b"_BitInt" BitInt
            b"struct" Struct b"union" Union b"enum" Enum b"typedef" Typedef
            b"static" Static b"extern" Extern b"auto" | b"__auto_type" Auto b"register" Register
            b"inline" | b"__inline" | b"__inline__" Inline
            b"__thread" | b"_Thread_local" ThreadLocal
            b"const" | b"__const" | b"__const__" Const
            b"volatile" | b"__volatile" | b"__volatile__" Volatile
            b"__restrict" | b"__restrict__" Restrict
            b"sizeof" Sizeof b"_Alignof" | b"__alignof" | b"__alignof__" Alignof b"_Alignas" Alignas
            b"typeof" | b"__typeof" | b"__typeof__" Typeof
            b"asm" | b"__asm" | b"__asm__" Asm
            b"true" True b"false" False b"_Static_assert" StaticAssert
            b"__attribute" | b"__attribute__" Attribute b"__extension__" Extension
        }
        Language::OPENCL => {
            b"restrict" Restrict b"kernel" Kernel
            b"global" Global b"local" Local b"constant" Constant b"generic" Generic
            b"read_only" ReadOnly b"write_only" WriteOnly b"read_write" ReadWrite
        }
        Language::OPENCL | Language::LIBRARY => {
            b"__global" Global b"__local" Local b"__constant" Constant b"__private" Private
            b"__generic" Generic b"__kernel" Kernel b"vec_step" VecStep
            b"__read_only" ReadOnly b"__write_only" WriteOnly b"__read_write" ReadWrite
        }
        Language::LIBRARY => { b"__unroll" PragmaUnroll b"__contract" PragmaContract }
        // The lexer makes an address space of it in OpenCL.
        Language::OPENCL | Language::CXX => { b"private" PrivateAccess }
        Language::CXX => {
            b"wchar_t" WChar b"char16_t" Char16 b"char32_t" Char32 b"class" Class
            b"thread_local" ThreadLocal b"alignof" Alignof b"alignas" Alignas b"static_assert" StaticAssert
            b"namespace" Namespace b"using" Using b"template" Template b"typename" Typename
            b"operator" Operator b"public" Public b"protected" Protected b"friend" Friend
            b"virtual" Virtual b"explicit" Explicit b"mutable" Mutable b"this" This
            b"nullptr" | b"__nullptr" Nullptr b"new" New b"delete" Delete
            b"constexpr" Constexpr b"decltype" | b"__decltype" Decltype b"noexcept" Noexcept
            b"static_cast" StaticCast b"const_cast" ConstCast b"reinterpret_cast" ReinterpretCast
            b"dynamic_cast" DynamicCast b"typeid" Typeid b"try" Try b"catch" Catch b"throw" Throw
            b"and" AmpAmp b"or" PipePipe b"not" Bang b"not_eq" NotEqual b"compl" Tilde
            b"bitand" Amp b"bitor" Pipe b"xor" Caret
            b"and_eq" AmpAssign b"or_eq" PipeAssign b"xor_eq" CaretAssign
        }
        Language::CXX20 => {
            b"char8_t" Char8 b"consteval" Consteval b"constinit" Constinit
            b"concept" Concept b"requires" Requires
            b"co_await" CoAwait b"co_yield" CoYield b"co_return" CoReturn
        }
    }
}
