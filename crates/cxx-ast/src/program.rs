//! The tables of one translation unit.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use wavesmith_cxx_lex::{Name, Names};
use wavesmith_support::{Diagnostic, Loc, Result};

use crate::constant::Constant;
use crate::declarations::{Class, Enum, Field, Function, Namespace, Variable};
use crate::expressions::Expr;
use crate::ids::*;
use crate::interner::Interner;
use crate::scalar::Scalar;
use crate::statements::{Asm, Case, Stmt};
use crate::templates::{Arg, Template, Term};
use crate::types::{FIXED_TYPES, Signature, Ty, TypeKind, Vector};

/// Gives bodies and initialisers on demand. Semantic analysis implements it for evaluation and lowering.
pub trait Definitions {
    fn program(&self) -> &Program;

    fn program_mut(&mut self) -> &mut Program;

    /// Gives the function its body, if the program has one and it is not being analysed right now.
    fn define_function(&mut self, function: FunctionId, used_at: Loc) -> Result<()>;

    /// Gives the variable its initialiser, and its value if that is constant.
    fn define_variable(&mut self, variable: VariableId, used_at: Loc) -> Result<()>;

    /// [`Self::define_function`] for code that the device will run. It is an error if only the host has it.
    fn define_for_device(&mut self, function: FunctionId, used_at: Loc) -> Result<()>;

    /// The function that the built-in headers declare with this name and C linkage.
    fn library_function(&mut self, name: &str) -> Result<Option<FunctionId>>;
}

/// A string literal.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Text {
    pub element: Scalar,
    /// Its code units, without the final zero.
    pub units: Rc<[u32]>,
}

impl Text {
    /// The contents of a narrow string.
    pub fn bytes(&self) -> Vec<u8> {
        self.units.iter().map(|&unit| unit as u8).collect()
    }
}

#[derive(Default)]
pub struct Program {
    pub names: Names,
    pub namespaces: Vec<Namespace>,
    pub classes: Vec<Class>,
    pub enums: Vec<Enum>,
    pub fields: Vec<Field>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub templates: Vec<Template>,
    pub exprs: Vec<Expr>,
    pub stmts: Vec<Stmt>,
    pub asms: Vec<Asm>,
    pub errors: Vec<Diagnostic>,
    types: Interner<TypeKind>,
    /// For each type, whether a template's parameter stands in it.
    is_dependent: Vec<bool>,
    signatures: Interner<Signature>,
    args: Interner<Rc<[Arg]>>,
    terms: Interner<Term>,
    constants: Interner<Constant>,
    texts: Interner<Text>,
    expr_lists: Vec<ExprId>,
    stmt_lists: Vec<StmtId>,
    case_lists: Vec<Case>,
    lane_lists: Vec<u16>,
}

macro_rules! tables {
    ($($table:ident[$id:ty] = $item:ty, $add:ident;)*) => {$(
        impl Index<$id> for Program {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$id> for Program {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }

        impl Program {
            #[inline]
            pub fn $add(&mut self, item: $item) -> $id {
                self.$table.push(item);
                <$id>::new(self.$table.len() - 1)
            }
        }
    )*};
}

tables! {
    namespaces[NamespaceId] = Namespace, add_namespace;
    classes[ClassId] = Class, add_class;
    enums[EnumId] = Enum, add_enum;
    fields[FieldId] = Field, add_field;
    functions[FunctionId] = Function, add_function;
    variables[VariableId] = Variable, add_variable;
    templates[TemplateId] = Template, add_template;
    exprs[ExprId] = Expr, add_expr;
    stmts[StmtId] = Stmt, add_stmt;
    asms[AsmId] = Asm, add_asm;
    errors[ErrorId] = Diagnostic, add_error;
}

macro_rules! interned {
    ($($table:ident[$id:ty] = $item:ty;)*) => {$(
        impl Index<$id> for Program {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$table.items[id.index()]
            }
        }
    )*};
}

interned! {
    types[Ty] = TypeKind;
    signatures[SignatureId] = Signature;
    args[Args] = Rc<[Arg]>;
    terms[TermId] = Term;
    constants[ConstantId] = Constant;
    texts[TextId] = Text;
}

macro_rules! pools {
    ($($pool:ident = $item:ty, $add:ident;)*) => {$(
        impl Index<List<$item>> for Program {
            type Output = [$item];

            #[inline]
            fn index(&self, list: List<$item>) -> &[$item] {
                &self.$pool[list.range()]
            }
        }

        impl Program {
            pub fn $add(&mut self, items: &[$item]) -> List<$item> {
                List::append(&mut self.$pool, items)
            }
        }
    )*};
}

pools! {
    expr_lists = ExprId, expr_list;
    stmt_lists = StmtId, stmt_list;
    case_lists = Case, case_list;
    lane_lists = u16, lane_list;
}

impl Program {
    pub fn new(names: Names) -> Self {
        let mut program = Self { names, ..Self::default() };
        for kind in Scalar::ALL.iter().map(|&scalar| TypeKind::Scalar(scalar)).chain(FIXED_TYPES) {
            program.ty(kind);
        }
        program.args(&[]);
        program.add_namespace(Namespace { name: Name::NONE, parent: NamespaceId::NONE, is_inline: false });
        program
    }

    pub fn ty(&mut self, kind: TypeKind) -> Ty {
        let index = self.types.intern(kind) as usize;
        if index == self.is_dependent.len() {
            self.is_dependent.push(self.kind_is_dependent(kind));
        }
        Ty::new(index)
    }

    pub fn pointer_to(&mut self, target: Ty) -> Ty {
        self.ty(TypeKind::Pointer(target))
    }

    pub fn function_type(&mut self, signature: Signature) -> Ty {
        let id = SignatureId(self.signatures.intern(signature));
        self.ty(TypeKind::Function(id))
    }

    pub fn args(&mut self, args: &[Arg]) -> Args {
        Args(self.args.find(args).unwrap_or_else(|| self.args.intern(args.into())))
    }

    pub fn term(&mut self, term: Term) -> TermId {
        TermId(self.terms.intern(term))
    }

    pub fn constant(&mut self, constant: Constant) -> ConstantId {
        ConstantId(self.constants.intern(constant))
    }

    pub fn text(&mut self, text: Text) -> TextId {
        TextId(self.texts.intern(text))
    }

    #[inline]
    pub fn is_dependent(&self, ty: Ty) -> bool {
        self.is_dependent[ty.index()]
    }

    pub fn is_dependent_arg(&self, arg: Arg) -> bool {
        match arg {
            Arg::Type(ty) => self.is_dependent(ty),
            Arg::Value(..) | Arg::Template(_) => false,
            Arg::Pack(args) => self[args].iter().any(|&arg| self.is_dependent_arg(arg)),
            Arg::Term(_) | Arg::DependentTemplate(_) => true,
        }
    }

    fn kind_is_dependent(&self, kind: TypeKind) -> bool {
        use TypeKind::*;
        match kind {
            Scalar(_) | Void | NullPtr | Vector(_) | Class(_) | Enum(_) | Opaque(_) | Unknown => false,
            Auto | DecltypeAuto | Deduced(_) => false,
            Pointer(ty) | LvalueReference(ty) | RvalueReference(ty) | Array(ty, _) | UnboundedArray(ty) => {
                self.is_dependent(ty)
            }
            MemberPointer { class, member } => self.is_dependent(class) || self.is_dependent(member),
            Function(id) => {
                self.is_dependent(self[id].result)
                    || self[id].parameters.iter().any(|&ty| self.is_dependent(ty))
            }
            Parameter(_) | Specialisation(..) | Applied(..) | Member(..) | Decltype(_) | Transformed(..) => {
                true
            }
            DependentArray(..) | DependentVector(..) | Expansion(_) => true,
        }
    }

    /// The signature of a function type.
    #[inline]
    pub fn signature(&self, ty: Ty) -> Option<&Signature> {
        if let TypeKind::Function(id) = self[ty] { Some(&self[id]) } else { None }
    }

    pub fn signature_of(&self, function: FunctionId) -> &Signature {
        self.signature(self[function].ty).expect("a function has a function type")
    }

    #[inline]
    pub fn class_of(&self, ty: Ty) -> Option<ClassId> {
        if let TypeKind::Class(class) = self[ty] { Some(class) } else { None }
    }

    #[inline]
    pub fn vector(&self, ty: Ty) -> Option<Vector> {
        if let TypeKind::Vector(vector) = self[ty] { Some(vector) } else { None }
    }

    #[inline]
    pub fn pointee(&self, ty: Ty) -> Option<Ty> {
        if let TypeKind::Pointer(target) = self[ty] { Some(target) } else { None }
    }

    /// What a reference refers to.
    #[inline]
    pub fn referent(&self, ty: Ty) -> Option<Ty> {
        match self[ty] {
            TypeKind::LvalueReference(target) | TypeKind::RvalueReference(target) => Some(target),
            _ => None,
        }
    }

    /// An array's element type, with the array's qualifiers.
    #[inline]
    pub fn element(&self, ty: Ty) -> Option<Ty> {
        match self[ty] {
            TypeKind::Array(element, _) | TypeKind::UnboundedArray(element) => Some(element.within(ty)),
            TypeKind::DependentArray(element, _) => Some(element.within(ty)),
            _ => None,
        }
    }

    /// The type itself, or the element type under all its dimensions.
    pub fn innermost_element(&self, mut ty: Ty) -> Ty {
        while let Some(element) = self.element(ty) {
            ty = element;
        }
        ty
    }

    /// The scalar that holds a number or an enumeration.
    #[inline]
    pub fn representation(&self, ty: Ty) -> Option<Scalar> {
        match self[ty] {
            TypeKind::Scalar(scalar) => Some(scalar),
            TypeKind::Enum(id) => Some(self[id].underlying),
            _ => None,
        }
    }

    /// Whether it is a class or an array, whose prvalues initialise objects in place.
    #[inline]
    pub fn is_aggregate(&self, ty: Ty) -> bool {
        matches!(self[ty], TypeKind::Class(_) | TypeKind::Array(..) | TypeKind::UnboundedArray(_))
    }

    /// The destructor that an object of this type needs, for itself or for each element.
    pub fn destructor_of(&self, ty: Ty) -> Option<FunctionId> {
        self[self.class_of(self.innermost_element(ty))?].destructor
    }

    /// The bytes that a complete type takes in an object. A reference takes those of a pointer.
    pub fn size_of(&self, ty: Ty) -> u64 {
        match self[ty] {
            TypeKind::Array(element, count) => self.size_of(element).saturating_mul(count),
            TypeKind::UnboundedArray(_) => 0,
            TypeKind::Class(class) => self[class].layout.size,
            TypeKind::Opaque(opaque) => opaque.size().into(),
            TypeKind::MemberPointer { member, .. } if self.signature(member).is_some() => 16,
            _ => self.align_of(ty).into(),
        }
    }

    pub fn align_of(&self, ty: Ty) -> u32 {
        match self[ty] {
            TypeKind::Scalar(scalar) => scalar.bytes(),
            TypeKind::Enum(id) => self[id].underlying.bytes(),
            TypeKind::Vector(vector) => vector.element.bytes() * u32::from(vector.lanes).next_power_of_two(),
            TypeKind::Array(element, _) | TypeKind::UnboundedArray(element) => self.align_of(element),
            TypeKind::Class(class) => self[class].layout.align.max(1),
            TypeKind::Opaque(opaque) => opaque.align(),
            TypeKind::Pointer(target)
            | TypeKind::LvalueReference(target)
            | TypeKind::RvalueReference(target) => target.space().pointer_bytes(),
            TypeKind::NullPtr | TypeKind::MemberPointer { .. } => 8,
            _ => 1,
        }
    }
}
