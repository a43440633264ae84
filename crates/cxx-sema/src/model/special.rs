//! The traits and builtins that the analysis implements itself, because they take types or names.

use wavesmith_cxx_parse::Special;

macro_rules! named {
    ($(#[$doc:meta])* $set:ident { $($variant:ident $($spelling:literal)|+)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $set {
            $($variant,)*
        }

        impl $set {
            pub fn named(name: &[u8]) -> Option<Self> {
                match name.strip_prefix(b"__")? {
                    $($($spelling)|+ => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

named! {
    /// A trait that gives a type.
    Transform {
        RemoveConst b"remove_const" RemoveVolatile b"remove_volatile" RemoveCv b"remove_cv"
        RemoveRestrict b"remove_restrict" RemoveAddressSpace b"remove_address_space"
        RemoveReference b"remove_reference_t" | b"remove_reference" RemoveCvRef b"remove_cvref"
        RemovePointer b"remove_pointer" RemoveExtent b"remove_extent" RemoveAllExtents b"remove_all_extents"
        AddPointer b"add_pointer" AddLvalueReference b"add_lvalue_reference" AddRvalueReference b"add_rvalue_reference"
        Decay b"decay" MakeSigned b"make_signed" MakeUnsigned b"make_unsigned" UnderlyingType b"underlying_type"
        IntegerSequence b"integer_sequence_of" PackElement b"pack_element_of"
    }
}

named! {
    /// A trait that asks about one type.
    Property {
        Void b"is_void" NullPointer b"is_null_pointer" | b"is_nullptr" Integral b"is_integral" FloatingPoint b"is_floating_point"
        Array b"is_array" BoundedArray b"is_bounded_array" UnboundedArray b"is_unbounded_array"
        Pointer b"is_pointer" Reference b"is_reference" LvalueReference b"is_lvalue_reference"
        RvalueReference b"is_rvalue_reference" MemberPointer b"is_member_pointer"
        MemberObjectPointer b"is_member_object_pointer" MemberFunctionPointer b"is_member_function_pointer"
        Enum b"is_enum" ScopedEnum b"is_scoped_enum" Union b"is_union" Class b"is_class" Function b"is_function"
        Arithmetic b"is_arithmetic" Fundamental b"is_fundamental" Scalar b"is_scalar" Object b"is_object"
        Compound b"is_compound" Const b"is_const" Volatile b"is_volatile" Signed b"is_signed" Unsigned b"is_unsigned"
        Empty b"is_empty" Polymorphic b"is_polymorphic" Abstract b"is_abstract" Final b"is_final" Aggregate b"is_aggregate"
        Trivial b"is_trivial" TriviallyCopyable b"is_trivially_copyable" StandardLayout b"is_standard_layout" Pod b"is_pod"
        Literal b"is_literal_type" | b"is_literal" VirtualDestructor b"has_virtual_destructor"
        UniqueRepresentations b"has_unique_object_representations"
        Destructible b"is_destructible" NothrowDestructible b"is_nothrow_destructible"
        TriviallyDestructible b"is_trivially_destructible" | b"has_trivial_destructor"
        TrivialConstructor b"has_trivial_constructor" TrivialCopy b"has_trivial_copy" TrivialAssign b"has_trivial_assign"
        NothrowConstructor b"has_nothrow_constructor" NothrowCopy b"has_nothrow_copy" NothrowAssign b"has_nothrow_assign"
    }
}

named! {
    /// A trait that asks about several types.
    Relation {
        Same b"is_same" | b"is_same_as" BaseOf b"is_base_of" Compatible b"builtin_types_compatible_p"
        Convertible b"is_convertible" | b"is_convertible_to" NothrowConvertible b"is_nothrow_convertible"
        Constructible b"is_constructible" TriviallyConstructible b"is_trivially_constructible"
        NothrowConstructible b"is_nothrow_constructible"
        Assignable b"is_assignable" TriviallyAssignable b"is_trivially_assignable" NothrowAssignable b"is_nothrow_assignable"
    }
}

named! {
    Intrinsic {
        BitCast b"builtin_bit_cast" AsType b"builtin_astype" ConvertVector b"builtin_convertvector"
        ShuffleVector b"builtin_shufflevector" VectorElements b"builtin_vectorelements" Lanewise b"builtin_lanewise"
        OffsetOf b"builtin_offsetof" AddressOf b"builtin_addressof" Launder b"builtin_launder" Choose b"builtin_choose_expr"
        VaArg b"builtin_va_arg" Line b"builtin_LINE" File b"builtin_FILE" Function b"builtin_FUNCTION"
        IsInvocable b"builtin_amdgcn_is_invocable" ArrayRank b"array_rank" ArrayExtent b"array_extent"
        OperatorNew b"builtin_operator_new" OperatorDelete b"builtin_operator_delete"
    }
}

/// In a pattern, a trait of this name holds a function type and the parameter that says whether that is `noexcept`.
pub const NOEXCEPT_IF: &[u8] = b"__noexcept_if";

#[inline]
pub fn special(name: &[u8]) -> Option<Special> {
    if name.first() != Some(&b'_') {
        None
    } else if name == b"_Generic" {
        Some(Special::Selection)
    } else if Transform::named(name).is_some() {
        Some(Special::GivesType)
    } else {
        let is_known = Property::named(name).is_some()
            || Relation::named(name).is_some()
            || Intrinsic::named(name).is_some();
        is_known.then_some(Special::GivesValue)
    }
}

/// The declaration of a name that the compiler provides in every dialect.
pub fn predeclared(name: &[u8]) -> Option<&'static str> {
    Some(match name.strip_prefix(b"__")? {
        b"make_integer_seq" => {
            "template <template <class T, T...> class S, class T, T N> using __make_integer_seq = __integer_sequence_of(S, T, N);"
        }
        b"type_pack_element" => {
            "template <unsigned long I, class... Ts> using __type_pack_element = __pack_element_of(I, Ts...);"
        }
        b"bit_int" => "template <class Storage, int Bits> class __bit_int { Storage __bits; };",
        b"builtin_va_list" => "typedef char *__builtin_va_list;",
        b"int128_t" => "typedef __int128 __int128_t;",
        b"uint128_t" => "typedef unsigned __int128 __uint128_t;",
        _ => return None,
    })
}

/// Answers `__has_builtin` for the builtins and type traits that have a syntax of their own.
pub fn is_special_builtin(name: &str) -> bool {
    special(name.as_bytes()).is_some() || predeclared(name.as_bytes()).is_some()
}
