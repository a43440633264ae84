//! The arithmetic types.

use wavesmith_support::float::Format;

macro_rules! scalars {
    ($($(#[$doc:meta])* $name:ident $spelling:literal $bytes:literal $class:ident $rank:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Scalar {
            $($(#[$doc])* $name,)*
        }

        impl Scalar {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$name => $spelling,)* }
            }

            /// Its size, which is also its alignment.
            pub const fn bytes(self) -> u32 {
                match self { $(Self::$name => $bytes,)* }
            }

            const fn class(self) -> Class {
                match self { $(Self::$name => Class::$class,)* }
            }

            /// Its conversion rank. Every floating type ranks above every integer.
            pub const fn rank(self) -> u8 {
                match self { $(Self::$name => $rank,)* }
            }
        }
    };
}

enum Class {
    Signed,
    Unsigned,
    Float,
}

scalars! {
    Bool "bool" 1 Unsigned 0
    Char "char" 1 Signed 1
    SChar "signed char" 1 Signed 1
    UChar "unsigned char" 1 Unsigned 1
    Char8 "char8_t" 1 Unsigned 1
    /// No integer promotion applies to these two.
    BitInt8 "_BitInt(8)" 1 Signed 1
    UBitInt8 "unsigned _BitInt(8)" 1 Unsigned 1
    Char16 "char16_t" 2 Unsigned 2
    Char32 "char32_t" 4 Unsigned 3
    WChar "wchar_t" 4 Signed 3
    Short "short" 2 Signed 2
    UShort "unsigned short" 2 Unsigned 2
    Int "int" 4 Signed 3
    UInt "unsigned int" 4 Unsigned 3
    Long "long" 8 Signed 4
    ULong "unsigned long" 8 Unsigned 4
    LongLong "long long" 8 Signed 5
    ULongLong "unsigned long long" 8 Unsigned 5
    Int128 "__int128" 16 Signed 6
    UInt128 "unsigned __int128" 16 Unsigned 6
    BFloat "__bf16" 2 Float 7
    Float16 "_Float16" 2 Float 8
    /// `__fp16`, and OpenCL's `half`.
    Half "half" 2 Float 9
    Float "float" 4 Float 10
    Double "double" 8 Float 11
    /// On the device it has the format of `double`.
    LongDouble "long double" 8 Float 12
}

impl Scalar {
    pub const fn is_float(self) -> bool {
        matches!(self.class(), Class::Float)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self.class(), Class::Signed)
    }

    /// The bits of its value: 1 for `bool`.
    pub const fn bits(self) -> u32 {
        if matches!(self, Self::Bool) { 1 } else { 8 * self.bytes() }
    }

    /// The format of a floating type.
    pub const fn format(self) -> Format {
        match self {
            Self::BFloat => Format::BF16,
            Self::Float16 | Self::Half => Format::F16,
            Self::Float => Format::F32,
            _ => Format::F64,
        }
    }

    /// The usual integer type of this size.
    pub const fn integer(bytes: u32, is_signed: bool) -> Self {
        let (signed, unsigned) = match bytes {
            1 => (Self::SChar, Self::UChar),
            2 => (Self::Short, Self::UShort),
            4 => (Self::Int, Self::UInt),
            8 => (Self::Long, Self::ULong),
            _ => (Self::Int128, Self::UInt128),
        };
        if is_signed { signed } else { unsigned }
    }

    /// The integer type of the same rank with this sign.
    pub const fn with_sign(self, is_signed: bool) -> Self {
        match self {
            Self::BitInt8 | Self::UBitInt8 if is_signed => Self::BitInt8,
            Self::BitInt8 | Self::UBitInt8 => Self::UBitInt8,
            Self::LongLong | Self::ULongLong if is_signed => Self::LongLong,
            Self::LongLong | Self::ULongLong => Self::ULongLong,
            _ => Self::integer(self.bytes(), is_signed),
        }
    }

    /// The type after the integer promotions.
    pub const fn promoted(self) -> Self {
        match self {
            Self::BitInt8 | Self::UBitInt8 => self,
            Self::Char32 => Self::UInt,
            Self::WChar => Self::Int,
            _ if self.rank() < Self::Int.rank() => Self::Int,
            _ => self,
        }
    }

    /// The result of the usual arithmetic conversions.
    pub fn common(self, other: Self) -> Self {
        let [a, b] = [self, other].map(Self::promoted);
        let [low, high] = if a.rank() < b.rank() { [a, b] } else { [b, a] };
        let loses_values = high.is_signed() && !low.is_signed() && high.bytes() == low.bytes();
        if loses_values { high.with_sign(false) } else { high }
    }

    /// Brings an integer into this type's range, as a conversion does. An `unsigned __int128` keeps its bits.
    pub const fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits();
        if self.is_signed() {
            value << unused >> unused
        } else {
            ((value as u128) << unused >> unused) as i128
        }
    }
}
