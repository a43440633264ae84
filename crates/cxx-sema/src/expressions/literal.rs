//! Numbers, characters and strings.

use wavesmith_cxx_lex::literal::{self, Encoding, FloatSuffix, Number, Quoted};
use wavesmith_support::float::{Format, Round};

use crate::prelude::*;

/// Macros can double a string at each level.
const MAX_TEXT_UNITS: usize = 16 << 20;

impl<'a> Sema<'a> {
    pub(super) fn number_literal(&mut self, text: Name, at: At) -> Result<ExprId> {
        let (number, suffix) =
            literal::number(self.names.bytes(text)).map_err(|problem| self.diagnostic(at, problem.into()))?;
        let suffix = (!suffix.is_empty()).then(|| suffix.to_vec());
        let (kind, scalar) = match number {
            Number::Integer { value, is_decimal, is_unsigned, longs } => {
                let kind = if value == 0 && suffix.is_none() { ExprKind::Zero } else { ExprKind::Int(value) };
                (kind, self.integer_type(value, is_decimal, is_unsigned, longs))
            }
            Number::Float { bits, suffix: FloatSuffix::None }
                if self.context.is_c && self.settings.flags.single_precision_constants =>
            {
                (ExprKind::Float(Format::F32.encode(f64::from_bits(bits), Round::NearestEven)), Scalar::Float)
            }
            Number::Float { bits, suffix } => (ExprKind::Float(bits), float_type(suffix)),
        };
        let value = self.prvalue(kind, Ty::of(scalar), at);
        suffix.map_or(Ok(value), |suffix| self.numeric_user_literal(value, text, &suffix, at))
    }

    fn integer_type(&self, value: u64, is_decimal: bool, is_unsigned: bool, longs: u8) -> Scalar {
        let widest = if longs == 2 && !self.context.is_c { Scalar::LongLong } else { Scalar::Long };
        let signed = [Scalar::Int, widest].into_iter().skip(usize::from(longs > 0));
        let mut candidates = signed
            .flat_map(|scalar| {
                [
                    (!is_unsigned).then_some(scalar),
                    (is_unsigned || !is_decimal).then(|| scalar.with_sign(false)),
                ]
            })
            .flatten();
        candidates.find(|scalar| scalar.wrap(value.into()) == value.into()).unwrap_or(widest.with_sign(false))
    }

    fn character_type(&self, encoding: Encoding) -> Scalar {
        match encoding {
            Encoding::Utf8 if self.settings.flags.has_cxx20() => Scalar::Char8,
            Encoding::Plain | Encoding::Utf8 => Scalar::Char,
            Encoding::Utf16 => Scalar::Char16,
            Encoding::Utf32 => Scalar::Char32,
            Encoding::Wide => Scalar::WChar,
        }
    }

    pub(super) fn character_literal(&mut self, text: Name, at: At) -> Result<ExprId> {
        let quoted = Quoted::new(self.names.bytes(text));
        let (value, is_several) =
            quoted.character().map_err(|problem| self.diagnostic(at, problem.into()))?;
        let suffix = quoted.suffix.to_vec();
        let scalar =
            if is_several || self.context.is_c { Scalar::Int } else { self.character_type(quoted.encoding) };
        let value = self.integer(Ty::of(scalar), scalar.wrap(value.into()), at);
        if suffix.is_empty() {
            return Ok(value);
        }
        let set = self.literal_operators(&suffix, at)?;
        self.call_overloads(&set, &[value.into()], at)
    }

    pub(super) fn string_literal(&mut self, at: At, count: u32) -> Result<ExprId> {
        let pieces =
            || (at.0..at.0 + count).map(|place| Quoted::new(self.names.bytes(self.token(At(place)).name)));
        let encoding = pieces()
            .map(|piece| piece.encoding)
            .find(|&encoding| encoding != Encoding::Plain)
            .unwrap_or(Encoding::Plain);
        let suffix = pieces().map(|piece| piece.suffix).find(|suffix| !suffix.is_empty()).map(<[u8]>::to_vec);
        let mut units = Vec::new();
        for piece in pieces() {
            piece.decode(encoding, &mut units);
            if self.tables.text_units + units.len() > MAX_TEXT_UNITS {
                unsupported!(self, at, "the string literals have more than {} MiB", MAX_TEXT_UNITS >> 20);
            }
        }
        self.tables.text_units += units.len();
        let text = self.text_node(self.character_type(encoding), &units, at);
        let Some(suffix) = suffix else { return Ok(text) };
        let mut set = self.literal_operators(&suffix, at)?;
        if set.candidates.iter().any(|declared| matches!(declared.overload(), Some(Overload::Function(_)))) {
            let length = self.integer(Ty::SIZE, units.len() as i128, at);
            return self.call_overloads(&set, &[text.into(), length.into()], at);
        }
        set.arguments = Some(self.keep_all(&[Given::Operand(text.into())]));
        if let Some(call) = self.attempt(|sema| sema.call_overloads(&set, &[], at))? {
            return Ok(call);
        }
        // GNU's form takes the type of the characters, and then each of them.
        let element = self.innermost_element(self[text].ty).plain();
        let characters: Vec<_> = [Given::Arg(Arg::Type(element))]
            .into_iter()
            .chain(self.given_characters(element, &units, at))
            .collect();
        self.call_overloads(&Overloads { arguments: Some(self.keep_all(&characters)), ..set }, &[], at)
    }

    fn given_characters(&mut self, ty: Ty, units: &[u32], at: At) -> Vec<Given<'a>> {
        let scalar = ty.scalar().unwrap_or(Scalar::Char);
        units
            .iter()
            .map(|&unit| Given::Operand(self.integer(ty, scalar.wrap(unit.into()), at).into()))
            .collect()
    }

    fn text_node(&mut self, element: Scalar, units: &[u32], at: At) -> ExprId {
        let text = self.program.text(Text { element, units: units.into() });
        let qualifiers = if self.context.is_c { Qualifiers::empty() } else { Qualifiers::CONST };
        let space = if self.is_hip() { AddressSpace::GENERIC } else { AddressSpace::CONSTANT };
        let ty = self.array_of(Ty::of(element).with(qualifiers).in_space(space), units.len() as u64 + 1);
        self.node(ExprKind::Text(text), ty, Category::Lvalue, at)
    }

    pub fn narrow_text(&mut self, bytes: &[u8], at: At) -> ExprId {
        let units: Vec<u32> = bytes.iter().map(|&byte| byte.into()).collect();
        self.text_node(Scalar::Char, &units, at)
    }

    fn literal_operators(&mut self, suffix: &[u8], at: At) -> Result<Overloads<'a>> {
        let name = DeclName::Literal(self.program.names.intern(suffix));
        let found = self.look_up(name, Filter::Functions, at)?;
        if found.is_empty() {
            return Err(self
                .diagnostic(at, format!("a literal cannot end in `{}`", String::from_utf8_lossy(suffix)))
                .into());
        }
        Ok(Overloads::new(at, name, self.keep_all(&found)))
    }

    /// It takes the value if an operator does, and else the digits as a string or as template arguments.
    fn numeric_user_literal(&mut self, value: ExprId, text: Name, suffix: &[u8], at: At) -> Result<ExprId> {
        let set = self.literal_operators(suffix, at)?;
        let digits = self.names.bytes(text).strip_suffix(suffix).unwrap_or_default().to_vec();
        let raw = self.narrow_text(&digits, at);
        for argument in [value, raw] {
            let ty = self.decayed(self[argument].ty);
            let takes_it = |declared: &&Declared| matches!(declared.overload(), Some(Overload::Function(it)) if *self.signature_of(it).parameters == [ty]);
            let candidates: Found = set.candidates.iter().filter(takes_it).copied().collect();
            if !candidates.is_empty() {
                return self.call_overloads(
                    &Overloads { candidates: self.keep_all(&candidates), ..set },
                    &[argument.into()],
                    at,
                );
            }
        }
        let units: Vec<u32> = digits.iter().map(|&digit| digit.into()).collect();
        let characters = self.given_characters(Ty::CHAR, &units, at);
        self.call_overloads(&Overloads { arguments: Some(self.keep_all(&characters)), ..set }, &[], at)
    }
}

fn float_type(suffix: FloatSuffix) -> Scalar {
    match suffix {
        FloatSuffix::None => Scalar::Double,
        FloatSuffix::Float => Scalar::Float,
        FloatSuffix::Long => Scalar::LongDouble,
        FloatSuffix::Half => Scalar::Half,
        FloatSuffix::Float16 => Scalar::Float16,
        FloatSuffix::BFloat => Scalar::BFloat,
    }
}
