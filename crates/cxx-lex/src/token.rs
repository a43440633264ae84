//! Tokens.

use wavesmith_support::{Diagnostic, Loc, id};

id! {
    /// An interned spelling. Equal spellings have equal names, except those of long numbers.
    pub struct Name = "n"
}

id! {
    /// The place of a token in its unit.
    pub struct At = "t"
}

macro_rules! kinds {
    (punctuators { $($punctuator:ident $sign:literal)* } keywords { $($keyword:ident $word:literal)* }) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Kind {
            Identifier,
            Number,
            Character,
            String,
            /// Only inside the preprocessor: a byte that starts no token, or a quote or comment that is never closed.
            Stray,
            End,
            /// Only inside the preprocessor: the end of the expansion of the macro whose number is `name`.
            MacroEnd,
            /// Only in a macro's body: the parameter whose number is `name`.
            Parameter,
            $($punctuator,)*
            $($keyword,)*
        }

        impl Kind {
            /// The usual spelling of a punctuator or keyword, and empty for other tokens.
            pub const fn text(self) -> &'static str {
                match self {
                    $(Self::$punctuator => $sign,)*
                    $(Self::$keyword => $word,)*
                    _ => "",
                }
            }

            /// An identifier or a keyword: the preprocessor does not tell them apart.
            #[inline]
            pub const fn is_word(self) -> bool {
                matches!(self, Self::Identifier $(| Self::$keyword)*)
            }
        }
    };
}

kinds! {
    punctuators {
        OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
        Dot "." Arrow "->" DotStar ".*" ArrowStar "->*" Ellipsis "..." Scope "::"
        Comma "," Semicolon ";" Colon ":" Question "?" Hash "#" HashHash "##"
        Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!"
        ShiftLeft "<<" ShiftRight ">>" AmpAmp "&&" PipePipe "||" PlusPlus "++" MinusMinus "--"
        Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" NotEqual "!=" Spaceship "<=>"
        Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
        AmpAssign "&=" PipeAssign "|=" CaretAssign "^=" ShiftLeftAssign "<<=" ShiftRightAssign ">>="
    }
    keywords {
        If "if" Else "else" For "for" While "while" Do "do" Switch "switch" Case "case" Default "default"
        Break "break" Continue "continue" Goto "goto" Return "return"
        Void "void" Bool "bool" Char "char" Short "short" Int "int" Long "long" Signed "signed"
        Unsigned "unsigned" Float "float" Double "double" Int128 "__int128" Float16 "_Float16"
        Fp16 "__fp16" BFloat "__bf16" Complex "_Complex" Atomic "_Atomic" BitInt "_BitInt"
        WChar "wchar_t" Char8 "char8_t" Char16 "char16_t" Char32 "char32_t"
        Struct "struct" Union "union" Enum "enum" Class "class" Typedef "typedef"
        Static "static" Extern "extern" Auto "auto" Register "register" Inline "inline" ThreadLocal "thread_local"
        Const "const" Volatile "volatile" Restrict "restrict"
        Sizeof "sizeof" Alignof "alignof" Alignas "alignas" Typeof "typeof" VecStep "vec_step"
        Asm "asm" True "true" False "false" StaticAssert "static_assert"
        Attribute "__attribute__" Extension "__extension__"
        Global "__global" Local "__local" Constant "__constant" Private "__private" Generic "__generic"
        Kernel "__kernel" ReadOnly "__read_only" WriteOnly "__write_only" ReadWrite "__read_write"
        PragmaUnroll "__unroll" PragmaContract "__contract"
        Namespace "namespace" Using "using" Template "template" Typename "typename" Operator "operator"
        Public "public" Protected "protected" PrivateAccess "private" Friend "friend" Virtual "virtual"
        Explicit "explicit" Mutable "mutable" This "this" Nullptr "nullptr" New "new" Delete "delete"
        Constexpr "constexpr" Consteval "consteval" Constinit "constinit" Decltype "decltype"
        Noexcept "noexcept" Concept "concept" Requires "requires"
        StaticCast "static_cast" ConstCast "const_cast" ReinterpretCast "reinterpret_cast"
        DynamicCast "dynamic_cast" Typeid "typeid" Try "try" Catch "catch" Throw "throw"
        CoAwait "co_await" CoYield "co_yield" CoReturn "co_return"
    }
}

impl Kind {
    /// Whether it is `(`, `[` or `{`.
    #[inline]
    pub const fn opens(self) -> bool {
        matches!(self, Self::OpenParen | Self::OpenBracket | Self::OpenBrace)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Marks: u8 {
        const STARTS_LINE = 1;
        const AFTER_SPACE = 1 << 1;
        /// It named a macro that was being expanded, and so never expands.
        const INERT = 1 << 2;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub marks: Marks,
    /// The spelling of a word or a literal. In a unit, an opening bracket keeps its partner here.
    pub name: Name,
    /// Where it stands, or where the macro that it came from was used. None in the built-in headers.
    pub loc: Loc,
    /// Where it is written.
    pub written: Loc,
}

impl Token {
    pub fn new(kind: Kind, name: Name, loc: Loc) -> Self {
        Self { kind, marks: Marks::empty(), name, loc, written: loc }
    }

    /// The bracket that closes this `(`, `[` or `{` of a unit.
    #[inline]
    pub fn partner(&self) -> At {
        At(self.name.0)
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        let error = Diagnostic::error(self.loc, message);
        if self.written == self.loc || self.written.is_none() {
            error
        } else {
            error.note(self.written, "expanded from this macro")
        }
    }
}

impl At {
    #[inline]
    pub const fn next(self) -> Self {
        Self(self.0 + 1)
    }
}
