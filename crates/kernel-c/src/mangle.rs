//! The Itanium names of C++ functions and of overloadable ones, by which a host finds a kernel.

use wavesmith_ir::Space;

use crate::types::{Qualifiers, Shape, Ty, Types};

pub fn mangle(types: &Types, name: &str, parameters: &[Ty]) -> String {
    let mut mangler = Mangler { types, text: format!("_Z{}{name}", name.len()), seen: Vec::new() };
    mangler.list(parameters);
    mangler.text
}

struct Mangler<'a> {
    types: &'a Types,
    text: String,
    /// The types that later ones may refer to by number.
    seen: Vec<Ty>,
}

impl Mangler<'_> {
    fn list(&mut self, parameters: &[Ty]) {
        parameters.iter().chain(parameters.is_empty().then_some(&Ty::VOID)).for_each(|&ty| self.ty(ty));
    }

    fn ty(&mut self, ty: Ty) {
        const SCALARS: [&str; 16] =
            ["b", "c", "a", "h", "s", "t", "i", "j", "l", "m", "x", "y", "DF16b", "DF16_", "f", "d"];
        let space = ty.space.filter(|&space| space != Space::FLAT);
        let ty = Ty { space, qualifiers: ty.qualifiers - Qualifiers::RESTRICT, ..ty.plain() };
        if let Some(index) = self.seen.iter().position(|&seen| seen == ty) {
            let digit =
                |digit: usize| char::from_digit(digit as u32 % 36, 36).unwrap_or('0').to_ascii_uppercase();
            let digits = index
                .checked_sub(1)
                .into_iter()
                .flat_map(|n| (n >= 36).then(|| digit(n / 36)).into_iter().chain([digit(n)]));
            return self.text.extend(['S'].into_iter().chain(digits).chain(['_']));
        }
        match ty.shape {
            _ if ty != ty.plain() => {
                self.text += &space.map_or(String::new(), |space| format!("U3AS{}", space.0));
                self.text.extend(ty.qualifiers.contains(Qualifiers::VOLATILE).then_some('V'));
                self.text.extend(ty.qualifiers.contains(Qualifiers::CONST).then_some('K'));
                self.ty(ty.plain());
            }
            Shape::Void => return self.text.push('v'),
            Shape::Number(scalar, 1) => return self.text += SCALARS[scalar as usize],
            Shape::Number(element, lanes) => self.text += &format!("Dv{lanes}_{}", SCALARS[element as usize]),
            Shape::Buffer => self.text += "u22__amdgpu_buffer_rsrc_t",
            Shape::Record(id) => {
                let name = &self.types.records[id as usize].name;
                self.text += &format!("{}{name}", name.len());
            }
            Shape::Pointer(inner) | Shape::Reference(inner) | Shape::Array(inner, _) => {
                self.text += &match ty.shape {
                    Shape::Array(_, len) => format!("A{}_", len.map_or(String::new(), |len| len.to_string())),
                    Shape::Pointer(_) => "P".into(),
                    _ => "R".into(),
                };
                self.ty(self.types[inner]);
            }
            Shape::Function(_) => {
                let Some(signature) = self.types.signature(ty) else { return };
                self.text.push('F');
                self.ty(signature.result);
                self.list(&signature.parameters);
                self.text.push('E');
            }
        }
        self.seen.push(ty);
    }
}
